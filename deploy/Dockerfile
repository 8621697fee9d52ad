# Untested: no image has been built from this file. From the repository's top:
#   docker build -f deploy/Dockerfile -t registry.example.com/offshoot:0.2.0 .

FROM node:24-bookworm AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

FROM node:24-bookworm AS programs
ARG HELM=3.19.0
ARG KUSTOMIZE=5.7.1
WORKDIR /programs
RUN set -eu; arch="$(dpkg --print-architecture)"; \
    helm="helm-v${HELM}-linux-${arch}.tar.gz"; \
    curl -fsSL -O "https://get.helm.sh/${helm}" -O "https://get.helm.sh/${helm}.sha256sum"; \
    sha256sum --check "${helm}.sha256sum"; \
    tar -xzf "${helm}" --strip-components=1 "linux-${arch}/helm"; \
    release="https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE}"; \
    kustomize="kustomize_v${KUSTOMIZE}_linux_${arch}.tar.gz"; \
    curl -fsSL -O "${release}/${kustomize}" -O "${release}/checksums.txt"; \
    sha256sum --check --ignore-missing checksums.txt; \
    tar -xzf "${kustomize}" kustomize

FROM node:24-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g root -m 775 /cache
COPY --from=programs /programs/helm /programs/kustomize /usr/local/bin/
COPY --from=build /source/package.json /opt/offshoot/
COPY --from=build /source/dist /opt/offshoot/dist
RUN ln -s /opt/offshoot/dist/cli.js /usr/local/bin/offshoot
ENV XDG_CACHE_HOME=/cache
USER 1000:1000
WORKDIR /etc/offshoot
EXPOSE 3000
# Node does not collect the processes that Git leaves behind.
ENTRYPOINT ["tini", "--", "offshoot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "3000"]
