# ./dev test. Sourced by ./dev.

# The tests mostly wait for servers and timeouts, so more workers than cores finish sooner.
run_pytest() {
  "$python" -m pytest --quiet --numprocesses "$(($(nproc) * 2))" "$@"
}

proto_tests() {
  run_pytest --ignore proto-tests/apps --ignore proto-tests/deploy "$@"
}

# all_tests DIRECTORY [PYTEST_ARG...]
all_tests() {
  ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error --progress
  RESPITE_BINARY=$root/$1/respite proto_tests "${@:2}"
}

task_test() {
  install_missing "${test_packages[@]}"
  cd "$root" || exit
  case "${1:-}" in
    sanitized)
      build_sanitized
      all_tests build-sanitized "${@:2}"
      ;;
    proto)
      build_unless_given
      proto_tests "${@:2}"
      ;;
    apps)
      install_missing "${app_packages[@]}"
      install_node_modules
      build_unless_given
      run_pytest --override-ini testpaths=proto-tests/apps "${@:2}"
      ;;
    deploy | image) "test_$1" "${@:2}" ;;
    *)
      build_release all
      all_tests build "$@"
      ;;
  esac
}

# One test at a time, since the time to recover is checked.
task_soak() {
  install_missing "${test_packages[@]}"
  cd "$root" || exit
  build_unless_given
  export FAULT_ROUNDS=${1:-20} FAULT_SEED=${2:-$RANDOM}
  export SOAK_SECONDS=$((FAULT_ROUNDS * 60))
  echo "dev: soak $FAULT_ROUNDS $FAULT_SEED"
  "$python" -m pytest --quiet -rA --show-capture=stdout proto-tests/test_{faults,soak}.py
}
