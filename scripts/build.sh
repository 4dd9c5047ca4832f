# The build trees. Sourced by ./dev.

# configure DIRECTORY [CMAKE_ARG...]
# Each library compiles as one unit, so that Boost and GoogleTest are parsed once a folder, not once a file.
configure() {
  install_missing "${build_packages[@]}"
  cmake -S "$root" -B "$root/$1" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DRESPITE_WERROR="${WERROR:-OFF}" "${@:2}" >/dev/null
}

# compile DIRECTORY TARGET...
compile() {
  cmake --build "$root/$1" --parallel "$(nproc)" --target "${@:2}"
}

# Left alone, Clang takes the standard library of Debian's GCC, which lacks much of C++23.
gcc_library_flag() {
  local compiler libgcc
  read -ra compiler <<<"${CXX:-g++}"
  libgcc=$("${compiler[@]}" -print-libgcc-file-name)
  echo "--gcc-install-dir=${libgcc%/*}"
}

build_release() {
  configure build -DCMAKE_BUILD_TYPE=Release
  compile build "$@"
}

build_sanitized() {
  configure build-sanitized -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1 -DRESPITE_SANITIZE=ON
  compile build-sanitized all
}

build_unless_given() {
  [[ -n ${RESPITE_BINARY:-} ]] || build_release respite
  RESPITE_BINARY=$(realpath "${RESPITE_BINARY:-$root/build/respite}")
  export RESPITE_BINARY
}

task_build() {
  case "${1:-}" in
    "") build_release respite ;;
    sanitized) build_sanitized ;;
    *)
      echo "dev: no such build: $1" >&2
      exit 2
      ;;
  esac
}
