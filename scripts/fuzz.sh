# ./dev fuzz. Sourced by ./dev.

# task_fuzz [SECONDS [NAME...]]
# What a run learns stays in build-fuzz/corpus for the next, and an input that fails in build-fuzz/findings.
task_fuzz() {
  local seconds=${1:-60} names=("${@:2}") name source
  if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "dev: fuzz takes a number of seconds first, not '$seconds'" >&2
    exit 2
  fi
  if ((${#names[@]} == 0)); then
    for source in "$root"/src/*/*_fuzz.cpp; do
      names+=("$(basename "$source" _fuzz.cpp)")
    done
  fi

  install_missing "${fuzz_packages[@]}"
  configure build-fuzz -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" \
    -DCMAKE_CXX_FLAGS="$(gcc_library_flag)" -DRESPITE_SANITIZE=ON -DRESPITE_FUZZ=ON -DBUILD_TESTING=OFF
  compile build-fuzz "${names[@]/%/_fuzz}"

  cd "$root/build-fuzz" || exit
  for name in "${names[@]}"; do
    echo "Fuzzing $name for $seconds s"
    mkdir -p "corpus/$name" findings
    "fuzzers/${name}_fuzz" "corpus/$name" -dict="$root/scripts/fuzz.dict" -artifact_prefix="$PWD/findings/$name-" \
      -max_total_time="$seconds" -max_len=1024 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 2>&1 |
      sed '/^###### Recommended dictionary/,/^###### End/d'
  done
}
