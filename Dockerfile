FROM python:3.11-slim

WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE __init__.py __main__.py py.typed ./
COPY app app
COPY layouts layouts
COPY static static
# nvcc needs a host compiler, even to write PTX.
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir --constraint constraints.txt '.[cuda]' \
    && useradd --create-home --uid 10001 tilescope

USER tilescope
WORKDIR /home/tilescope
EXPOSE 5006
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:5006/healthz', timeout=4)"]
CMD ["tilescope", "serve", "--address", "0.0.0.0", "--port", "5006", "--no-browser"]
