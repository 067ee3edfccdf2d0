FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY src ./src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/hookyard \
  && install -d -o node -g node /data

# The image's `node` user, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# A SQLite database and its key go here.
WORKDIR /data
VOLUME /data
ENV HOOKYARD_HOST=0.0.0.0 HOOKYARD_PORT=8470
EXPOSE 8470
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "const { HOOKYARD_PORT: port, HOOKYARD_BASE_PATH: base = '' } = process.env; fetch(`http://127.0.0.1:${port}${base}/ready`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
# No shell and no npm in between, so SIGTERM reaches Node.
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
