# frozen_string_literal: true

# Rails' Redis cache store.
require 'active_support'
require 'active_support/cache'
require 'active_support/core_ext'
require_relative 'check'

# The store normally swallows errors. Its timeouts are raised only for the sake of loaded machines.
cache = ActiveSupport::Cache.lookup_store(
  :redis_cache_store,
  url: ENV.fetch('APP_REDIS_URL'), read_timeout: 30, write_timeout: 30,
  error_handler: ->(exception:, **) { raise exception }
)

check cache.exist?('views/home'), false
check cache.fetch('views/home', expires_in: 10.minutes) { '<h1>' }, '<h1>'
check cache.fetch('views/home') { raise 'recomputed' }, '<h1>'
check cache.redis.ttl('views/home').between?(500, 600), true
check cache.write('views/home', 'other', unless_exist: true), false

cache.write_multi({ 'users/1' => { name: 'ada' }, 'users/2' => [2] })
check cache.read_multi('users/1', 'users/3'), { 'users/1' => { name: 'ada' } }
check cache.fetch_multi('users/2', 'users/3') { |key| key }, { 'users/2' => [2], 'users/3' => 'users/3' }
check [cache.increment('visits', 5, expires_in: 1.hour), cache.decrement('visits')], [5, 4]

cache.delete_matched('users/*')
check cache.redis.keys.sort, %w[views/home visits]
cache.clear
check cache.redis.keys, []
puts 'passed'
