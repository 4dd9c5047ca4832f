# Any Debian 12 image will do as the base.
ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2

# Debian 12's GCC and CMake are too old. Each gets its own folder, so that GCC does not see the libraries of CMake.
FROM ${MICROMAMBA} AS toolchain
USER root
RUN micromamba create --quiet --yes --prefix /opt/gcc -c conda-forge gxx=16 \
 && micromamba create --quiet --yes --prefix /opt/cmake -c conda-forge cmake=4.4

FROM ${BASE} AS build
COPY --from=toolchain /opt/gcc /opt/gcc
COPY --from=toolchain /opt/cmake /opt/cmake
# The sysroot makes GCC build against Debian's libraries, and not against conda-forge's C library.
ENV PATH=/opt/gcc/bin:$PATH:/opt/cmake/bin CXX="g++ --sysroot=/"
WORKDIR /source
COPY scripts/packages.sh scripts/
RUN bash -ec 'source scripts/packages.sh; install_missing "${build_packages[@]}" "${deb_packages[@]}"'
COPY . .
RUN cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DBUILD_TESTING=OFF \
 && cmake --build build --parallel "$(nproc)" --target respite \
 && cpack --config build/CPackConfig.cmake -B /package

# The package's dependencies bring the libraries, the CA certificates and the time zones.
FROM ${BASE}
RUN --mount=type=bind,from=build,source=/package,target=/package \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /package/respite_*.deb \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*
# A number, because Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 6380 9379
ENTRYPOINT ["/usr/bin/respite"]
