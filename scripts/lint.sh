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
  on_files '*.cpp' '*.h' '*.hpp' -- clang-format-22 --dry-run --Werror
}

lint_layers() {
  "$python" scripts/check_layers.py src
}

# Clang reports what Boost's templates use that C++23 deprecates. GCC reports only our own uses, in the build.
lint_tidy() {
  configure build-lint -DCMAKE_BUILD_TYPE=Debug
  run-clang-tidy-22 -p build-lint -quiet -hide-progress -j "$(nproc)" -extra-arg="$(gcc_library_flag)" \
    -extra-arg=-Wno-deprecated-declarations 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

lint_shell() {
  shellcheck --check-sourced --external-sources dev .ci/run
}

lint_lua() {
  on_files '*.lua' -- luacheck --quiet
}

lint_python() {
  on_files '*.py' -- "$python" -m black --quiet --check --diff
  on_files '*.py' -- "$python" -m flake8
  on_files '*.py' ':!proto-tests' -- "$python" -m mypy
}

lint_javascript() {
  install_node_modules
  (cd proto-tests/apps/node && node_modules/.bin/eslint --max-warnings 0 .)
}

lint_ruby() {
  on_files '*.rb' -- rubocop --format quiet
}

lint_php() {
  on_files '*.php' -- -n 1 php -l
  on_files '*.php' -- phpcs -q --standard=PSR12
}

lint_yaml() {
  on_files '*.yaml' ':!deploy/helm/*/templates/*' -- yamllint --strict
}

lint_man() {
  mandoc -T lint -W warning deploy/debian/respite.1
}

task_lint() {
  local check tools checks=("$@") failed=()
  (($#)) || checks=(format layers shell lua python javascript ruby php yaml man tidy)
  cd "$root" || exit
  for check in "${checks[@]}"; do
    if ! declare -F "lint_$check" >/dev/null; then
      echo "dev: no such check: $check" >&2
      exit 2
    fi
    echo "lint: $check"
    read -ra tools <<<"${lint_packages[$check]:-}"
    install_missing "${tools[@]}"
    # A job keeps `set -e`, which a function loses when it is called as a condition.
    "lint_$check" &
    wait $! || failed+=("$check")
  done
  if ((${#failed[@]})); then
    echo "lint: failed: ${failed[*]}" >&2
    exit 1
  fi
}
