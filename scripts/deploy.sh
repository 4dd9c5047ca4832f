# ./dev package, ./dev test deploy and ./dev test image. Sourced by ./dev.

task_package() {
  install_missing "${deb_packages[@]}"
  build_release respite
  cpack --config "$root/build/CPackConfig.cmake" -B "$root/build"
}

test_deploy() {
  install_missing "${deploy_packages[@]}"
  # Debian has no API server, Helm or Kustomize, and its Prometheus cannot discover pods.
  local tools=$root/.cache/kubernetes
  [[ -x $tools/bin/kube-apiserver ]] ||
    micromamba create --quiet --yes --prefix "$tools" -c conda-forge \
      kubernetes-server=1.34 kubernetes-client=1.34 etcd kubernetes-helm kustomize docker-compose prometheus
  build_unless_given
  # By file, so that one API server and one Prometheus serve all their tests.
  PATH=$tools/bin:$PATH run_pytest --dist loadfile --override-ini testpaths=proto-tests/deploy "$@"
}

# Builds the Dockerfile with no container engine and no registry: the base comes from debootstrap, and
# micromamba from this machine.
test_image() {
  if ((EUID != 0)); then
    echo "dev: debootstrap and chroot need root" >&2
    exit 1
  fi
  install_missing "${image_packages[@]}"
  local base=$root/.cache/debian storage=$root/.cache/image container
  if [[ ! -d $base ]]; then
    rm -rf "$base.partial"
    mkdir -p "$base.partial"
    debootstrap --variant=minbase bookworm "$base.partial" >/dev/null
    chroot "$base.partial" apt-get clean
    mv "$base.partial" "$base"
  fi

  rm -rf "$storage"
  mkdir -p "$storage"
  printf '[storage]\ndriver = "vfs"\ngraphroot = "%s/graph"\nrunroot = "%s/run"\n' "$storage" "$storage" \
    >"$storage/storage.conf"
  export CONTAINERS_STORAGE_CONF=$storage/storage.conf BUILDAH_ISOLATION=chroot
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$base" /
  buildah commit --quiet --rm "$container" debian-base
  container=$(buildah from --pull-never localhost/debian-base)
  buildah add --quiet "$container" "$(command -v micromamba)" /usr/bin/micromamba
  buildah add --quiet "$container" /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
  buildah commit --quiet --rm "$container" micromamba
  buildah build --build-arg BASE=localhost/debian-base --build-arg MICROMAMBA=localhost/micromamba --tag respite "$root"
  buildah images
  "$python" -m pytest --quiet proto-tests/deploy/check_image.py "$@"
}
