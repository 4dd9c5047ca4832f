# The Debian packages behind each task. Sourced by ./dev.
# GCC, CMake and Node.js are not among them, since Debian 12's are too old.

build_packages=(
  ninja-build pkg-config tzdata libc6-dev
  libboost1.81-dev libboost-json1.81-dev libboost-url1.81-dev
  libcctz-dev libcli11-dev libhiredis-dev libspdlog-dev libssl-dev libyaml-cpp-dev prometheus-cpp-dev zlib1g-dev
  libgmock-dev libgtest-dev
)
redis_packages=(redis-server redis-tools)
test_packages=(
  "${redis_packages[@]}" openssl
  python3-pytest python3-pytest-timeout python3-pytest-xdist python3-redis python3-yaml
)
app_packages=(
  python3-celery python3-django python3-django-redis
  ruby ruby-activesupport ruby-redis ruby-sidekiq
  php-cli php-redis php-symfony-cache
)
deb_packages=(dpkg-dev file)
deploy_packages=("${deb_packages[@]}" prometheus systemd)
image_packages=(buildah debootstrap)
fuzz_packages=(clang-22 libclang-rt-22-dev llvm-22)
demo_packages=("${redis_packages[@]}" python3)
bench_packages=("${demo_packages[@]}" nutcracker openssl)
# By check, so that one check does not install the tools of all.
declare -A lint_packages=(
  [format]=clang-format-22 [layers]=python3 [shell]=shellcheck [lua]=lua-check [python]="black flake8 mypy"
  [ruby]=rubocop [php]="php-cli php-codesniffer" [yaml]=yamllint [man]=mandoc [tidy]=clang-tidy-22
)

install_missing() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "dev: needs Debian 12. Elsewhere, install the equivalents of these and use CMake: ${missing[*]}" >&2
    exit 1
  fi
  echo "dev: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

install_node_modules() {
  local apps=$root/proto-tests/apps/node
  [[ $apps/node_modules/.package-lock.json -nt $apps/package-lock.json ]] ||
    npm ci --prefix "$apps" --ignore-scripts --no-audit --no-fund
}

task_setup() {
  local linters
  read -ra linters <<<"${lint_packages[*]}"
  install_missing "${build_packages[@]}" "${test_packages[@]}" "${app_packages[@]}" "${deploy_packages[@]}" \
    "${fuzz_packages[@]}" "${bench_packages[@]}" "${linters[@]}"
  install_node_modules
}
