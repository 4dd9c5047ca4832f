# frozen_string_literal: true

# A Sidekiq client, against a real Sidekiq server that it starts.
require_relative 'check'
require_relative 'sidekiq_app'
require 'sidekiq/api'

def results(count)
  popped = Array.new(count) { Sidekiq.redis { |redis| redis.blpop('results', timeout: 60) } }
  popped.map { |_, value| Integer(value) }.sort
end

Double.perform_async(1)
Sidekiq::Client.push_bulk('class' => Double, 'args' => [[2], [3]])
Double.perform_in(0.5, 50)
Broken.perform_async
check Sidekiq::Queue.all.to_h { |queue| [queue.name, queue.size] }, { 'default' => 3, 'risky' => 1 }

app = File.join(__dir__, 'sidekiq_app.rb')
server = spawn('/usr/bin/sidekiq', '-r', app, '-c', '3', '-q', 'default', '-q', 'risky', out: :err)
check results(4), [2, 4, 6, 100]
sleep 0.05 until Sidekiq::DeadSet.new.size == 1 && Sidekiq::ProcessSet.new.size == 1
check Sidekiq::DeadSet.new.first['error_message'], 'broken'

Process.kill('TERM', server)
check Process.wait2(server).last.success?, true
stats = Sidekiq::Stats.new
check [stats.enqueued, stats.scheduled_size, stats.processes_size], [0, 0, 0]
puts 'passed'
