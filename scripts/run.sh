# ./dev run. Sourced by ./dev.

has_flag() {
  local argument
  for argument in "${@:2}"; do
    [[ $argument == "$1" || $argument == "$1"=* ]] && return
  done
  return 1
}

# It listens on a private socket, so it cannot collide with, or be mistaken for, a Redis that is already here.
start_throwaway_redis() {
  scratch=$(mktemp -d)
  # Its own session keeps Ctrl-C from it until Respite has drained.
  setsid redis-server --port 0 --unixsocket "$scratch/redis.sock" --dir "$scratch" --save '' >"$scratch/log" &
  redis_pid=$!
  trap 'kill "$redis_pid" 2>/dev/null && wait "$redis_pid"; rm -rf "$scratch"' EXIT
  until [[ -S $scratch/redis.sock ]]; do
    if ! kill -0 "$redis_pid" 2>/dev/null; then
      cat "$scratch/log" >&2
      exit 1
    fi
    sleep 0.02
  done
  echo "dev: started a throwaway Redis. To look inside: redis-cli -s $scratch/redis.sock" >&2
}

task_run() {
  install_missing "${redis_packages[@]}"
  build_release respite

  if has_flag --config "$@" || [[ -n ${RESPITE_CONFIG:-} ]]; then
    exec "$root/build/respite" "$@"
  fi
  local serve=("$root/build/respite" "$@" --config "$root/config.yaml")
  if has_flag --upstream "$@" || [[ -n ${RESPITE_UPSTREAM:-} ]]; then
    exec "${serve[@]}"
  fi

  start_throwaway_redis
  "${serve[@]}" --upstream "unix://$scratch/redis.sock" &
  local respite_pid=$!
  trap 'kill "$respite_pid" 2>/dev/null; wait "$respite_pid"; exit' INT TERM HUP
  wait "$respite_pid"
}
