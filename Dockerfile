# Untested: no Docker engine has built this. The tarball that it unpacks is tested.
FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl make
WORKDIR /src
COPY . .
RUN make package COMPRESSION=1 \
 && mkdir /opt/millrace \
 && tar -xzf build/packages/millrace-*.tar.gz --strip-components=1 -C /opt/millrace

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates tzdata \
 && rm -rf /var/lib/apt/lists \
 && useradd --uid 1000 --create-home --home-dir /data millrace
COPY --from=build /opt/millrace /opt/millrace
ENV PATH=/opt/millrace/bin:$PATH
USER millrace
WORKDIR /data
ENTRYPOINT ["millrace"]
