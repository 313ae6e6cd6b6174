services:
  ctxd:
    build: .
    ports:
      - "${PORT:-8080}:8080"
    environment:
      # Optional. Without it, the first start writes an administrator's token to /data/admin.token.
      CONTEXO_API_KEY: ${CONTEXO_API_KEY:-}
      # Behind a TLS proxy; config/default.toml lists the other settings.
      CTXD_PUBLIC_URL: ${CTXD_PUBLIC_URL:-}
      CONTEXO_TRUSTED_PROXIES: ${CONTEXO_TRUSTED_PROXIES:-}
    volumes:
      - data:/data
    read_only: true
    # SQLite keeps its temporary files here.
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    # Longer than the 30 seconds that ctxd gives requests in flight.
    stop_grace_period: 35s
    restart: unless-stopped

volumes:
  data:
