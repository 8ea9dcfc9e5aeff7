# From the project's root: docker build -f deploy/Dockerfile -t ablstream .
FROM python:3.12-slim AS build
COPY pyproject.toml README.md LICENSE /src/
COPY ablstream /src/ablstream
RUN python -m venv /opt/ablstream && /opt/ablstream/bin/pip install --no-cache-dir "/src[values]"

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home ablstream \
    && install -d -o ablstream -g ablstream /var/lib/ablstream /var/cache/ablstream
COPY --from=build /opt/ablstream /opt/ablstream

# Numba keys its cache by CPU. Code for the builder's own would be compiled again on most hosts.
ARG CPU=generic
ENV PATH=/opt/ablstream/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/ablstream \
    NUMBA_CPU_NAME=$CPU \
    NUMBA_CPU_FEATURES=""
USER 10001:10001
RUN ablstream demo

ENV ABLSTREAM_STATE=/var/lib/ablstream \
    ABLSTREAM_LISTEN=0.0.0.0:8642
VOLUME /var/lib/ablstream
EXPOSE 8642
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8642/healthz')"]
ENTRYPOINT ["ablstream"]
CMD ["run"]
