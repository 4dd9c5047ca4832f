# frozen_string_literal: true

# The jobs and settings that the Sidekiq server and its client share.
require 'sidekiq'

Redis.silence_deprecations = true
Sidekiq.redis = { url: ENV.fetch('APP_REDIS_URL') }
Sidekiq.options[:poll_interval_average] = 0.1

# Leaves its result where the client can wait for it.
class Double
  include Sidekiq::Worker

  def perform(number)
    Sidekiq.redis { |redis| redis.rpush('results', number * 2) }
  end
end

# Goes straight to the dead set.
class Broken
  include Sidekiq::Worker
  sidekiq_options retry: 0, queue: 'risky'

  def perform
    raise 'broken'
  end
end
