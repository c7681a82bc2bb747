# Build from the root of the source: docker build -f deploy/docker/Dockerfile -t phasecheck .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/packages deploy/packages
RUN deploy/packages build compiler service package
COPY . .
RUN cmake -S . -B /build && cmake --build /build --parallel "$(nproc)" --target package

FROM debian:12-slim
COPY --from=build /build/phasecheck_*.deb /tmp/
RUN useradd --system --uid 950 --user-group --home-dir /var/lib/phasecheck phasecheck \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /tmp/phasecheck_*.deb clang-19 llvm-19 glslang-tools postgresql ca-certificates curl \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o phasecheck -g phasecheck -m 700 /var/lib/phasecheck /keys
USER 950
WORKDIR /var/lib/phasecheck
EXPOSE 8080 5555
CMD ["phasecheck-server", "--data", "/var/lib/phasecheck", "--listen", "0.0.0.0:8080"]
