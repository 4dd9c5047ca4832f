# frozen_string_literal: true

def check(actual, expected)
  raise "got #{actual.inspect} instead of #{expected.inspect}" unless actual == expected
end
