# uWebSockets.js needs glibc 2.38, which neither Alpine nor Debian 12 has.
ARG BASE=node:26-trixie-slim

FROM $BASE AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts
COPY tsconfig.json ./
COPY scripts/build.js scripts/
COPY src src
RUN npm run build

FROM $BASE AS modules
# Its authors publish it on GitHub alone, from where npm 12 installs nothing unless it is allowed to.
ARG UWS=https://github.com/uNetworking/uWebSockets.js/archive/refs/tags/v20.71.0.tar.gz
WORKDIR /uws
RUN npm install --ignore-scripts --allow-remote=all --allow-git=all "uWebSockets.js@$UWS" \
  && binary=$(node -p '`uws_${process.platform}_${process.arch}_${process.versions.modules}.node`') \
  && find node_modules -name 'uws_*.node' ! -name "$binary" -delete
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --ignore-scripts && mv -T /uws/node_modules/uWebSockets.js node_modules/uWebSockets.js

FROM $BASE
ENV NODE_ENV=production LASTHIT_HOST=0.0.0.0 LASTHIT_PORT=7400 LASTHIT_TRANSPORT=uws
WORKDIR /app
# Laid out as an installed package, so that a studio's rules anywhere under /app can import it by name.
COPY --from=modules /source/node_modules node_modules
COPY package.json LICENSE node_modules/lasthit/
COPY --from=build /source/dist node_modules/lasthit/dist
# A binary that does not fit this Node fails the build, and not the first start.
RUN node -e "assert.match(String(require('uWebSockets.js').App), /native code/)" \
  && ln -s /app/node_modules/lasthit/dist/cli/main.js /usr/local/bin/lasthit
# By number, which is how Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 7400
# Not /readyz: restarting a node does not bring a store back.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.LASTHIT_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["lasthit"]
CMD ["serve"]
