# Trixie's postgresql-client is version 17, as is the server in docker-compose.yml. Backups need the two to match.
FROM python:3.13-slim-trixie

RUN apt-get update \
    && apt-get install -y --no-install-recommends openssh-client postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home portal \
    && install -d -o portal -m 700 /data

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src

USER 10001
WORKDIR /data
ENV GPU_PORTAL_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["gpu-portal", "serve", "--host", "0.0.0.0"]
