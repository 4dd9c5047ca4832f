# ./dev lint. Sourced by ./dev. Each lint_* function is one check, and fails on any finding.

# on_files PATHSPEC... -- COMMAND...: runs the command on the matching files that git does not ignore.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 --no-run-if-empty "${@:2}"
}

lint_format() {
  install_missing clang-format
  on_files '*.cpp' '*.h' '*.hpp' -- clang-format --dry-run --Werror
}

lint_layers() {
  install_missing python3
  "$python" scripts/check_layers.py src
}

# Debian 12's default, clang-tidy 14, cannot parse the standard library's ranges.
lint_tidy() {
  install_missing clang-tidy-16
  configure build-lint -DCMAKE_BUILD_TYPE=Debug
  run-clang-tidy-16 -p build-lint -quiet -j "$(nproc)" -extra-arg=-Wno-unknown-warning-option 2>&1 |
    sed -E '/^clang-tidy-16 |^[0-9]+ warnings? generated\.$/d'
}

lint_shell() {
  install_missing shellcheck
  shellcheck --check-sourced --external-sources dev .ci/run
}

lint_lua() {
  install_missing lua-check
  on_files '*.lua' -- luacheck --quiet
}

lint_python() {
  install_missing black flake8 mypy
  on_files '*.py' -- "$python" -m black --quiet --check --diff
  on_files '*.py' -- "$python" -m flake8
  on_files '*.py' ':!proto-tests' -- "$python" -m mypy
}

lint_javascript() {
  install_node_modules
  (cd proto-tests/apps/node && node_modules/.bin/eslint --max-warnings 0 .)
}

lint_ruby() {
  install_missing rubocop
  on_files '*.rb' -- rubocop --format quiet
}

lint_php() {
  install_missing php-cli php-codesniffer
  on_files '*.php' -- -n 1 php -l
  on_files '*.php' -- phpcs -q --standard=PSR12
}

lint_yaml() {
  install_missing yamllint
  on_files '*.yaml' ':!deploy/helm/*/templates/*' -- yamllint --strict
}

lint_man() {
  install_missing mandoc
  mandoc -T lint -W warning deploy/debian/respite.1
}

task_lint() {
  local check checks=("$@") failed=()
  (($#)) || checks=(format layers shell lua python javascript ruby php yaml man tidy)
  cd "$root" || exit
  for check in "${checks[@]}"; do
    if ! declare -F "lint_$check" >/dev/null; then
      echo "dev: no such check: $check" >&2
      exit 2
    fi
    echo "lint: $check"
    # A job keeps `set -e`, which a function loses when it is called as a condition.
    "lint_$check" &
    wait $! || failed+=("$check")
  done
  if ((${#failed[@]})); then
    echo "lint: failed: ${failed[*]}" >&2
    exit 1
  fi
}
