# Build from the repository's root: docker build -f infra/Dockerfile -t logicrail .
ARG NODE_IMAGE=node:24.16.0-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
# Every native part comes prebuilt, so no install script and no compiler is needed.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# chdb, the embedded ClickHouse, weighs 540 MB, and only `logicrail up` needs it.
RUN npm run prepare \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && rm -rf node_modules/chdb node_modules/@chdb package-lock.json

FROM ${NODE_IMAGE}
COPY --from=build /app /app
ENV NODE_ENV=production LOGICRAIL_HOST=0.0.0.0 PATH=/app/bin:$PATH
USER 1000:1000
WORKDIR /home/node
EXPOSE 7400 7401
ENTRYPOINT ["logicrail"]
CMD ["--help"]
