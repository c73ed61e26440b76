FROM node:26-trixie-slim AS node

FROM python:3.14-slim-trixie AS build
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
RUN apt-get update && apt-get install -y --no-install-recommends libatomic1
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM python:3.14-slim-trixie
# For `posefold backup`. The client must be no older than the server in compose.yaml.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -rf /var/lib/apt/lists/*
RUN --mount=from=build,source=/wheels,target=/wheels pip install --no-cache-dir "$(echo /wheels/*.whl)[server]"
RUN useradd --create-home posefold && install -d -o posefold -m 700 /data
USER posefold
ENV POSEFOLD_DATA=/data NUMBA_CACHE_DIR=/data/compiled
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["posefold"]
CMD ["serve", "--host", "0.0.0.0"]
