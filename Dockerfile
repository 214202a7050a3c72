# Untested: no Docker engine has built this. The tarball that it unpacks is tested.
FROM debian:trixie-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl make
WORKDIR /src
COPY . .
RUN make package COMPRESSION=1 \
 && mkdir /opt/millrace \
 && tar -xzf build/packages/millrace-*.tar.gz --strip-components=1 -C /opt/millrace

FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates python3 python3-jinja2 tzdata \
 && rm -rf /var/lib/apt/lists \
 && useradd --uid 1000 --create-home --home-dir /data millrace
COPY --from=build /opt/millrace /opt/millrace
ENV PATH=/opt/millrace/bin:$PATH
USER millrace
WORKDIR /data
ENTRYPOINT ["millrace"]
