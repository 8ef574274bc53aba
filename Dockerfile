# Shiponce itself. docs/server.md says how to run it.
# The build image has the compilers that better-sqlite3 needs where it has no prebuilt binary.
# Both must have the same major version of Node.
ARG BUILD_IMAGE=node:24
ARG BASE_IMAGE=node:24-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /opt/shiponce
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE_IMAGE}
WORKDIR /opt/shiponce
COPY --from=build /opt/shiponce/package.json ./
COPY --from=build /opt/shiponce/node_modules node_modules
COPY --from=build /opt/shiponce/dist dist
RUN chmod +x dist/cli/main.js \
  && ln -s /opt/shiponce/dist/cli/main.js /usr/local/bin/shiponce \
  && mkdir -m 700 /data \
  && chown node:node /data
ENV SHIPONCE_DATA_DIR=/data
VOLUME /data
USER node
ENTRYPOINT ["shiponce"]
CMD ["serve"]
