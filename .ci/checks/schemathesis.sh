#!/usr/bin/env bash
# Sends requests generated from the OpenAPI document to a server of our own. None may get a 5xx,
# and every reply must match the document.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

if ! command -v schemathesis >/dev/null; then
  python3 -c 'import ensurepip' 2>/dev/null || need ensurepip python3-venv
  python3 -m venv "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet 'schemathesis==4.32.5'
  PATH="$scratch/venv/bin:$PATH"
fi

CONTEXO_RATELIMIT_DISABLE=1 start_server
token="$(cat "$scratch/data/admin.token")"
post() { curl -fsS -o /dev/null -H "Authorization: Bearer $token" "$url/v1/repos/r/$1" -d "$2"; }
for text in one two; do
  post sync/push '{"files":[{"path":"a.md","content":"---\nslug: a\n---\n## A\n'$text'\n"}]}'
  post "packs?label=$text" '[{"role":"user","content":"'$text'"},{"role":"assistant","content":"ok"}]'
done

cd "$scratch"
# Real names, so that the generated arguments get past the lookups.
printf '[parameters]\n"path.id" = "r"\n"path.path" = "a.md"\n"path.pack" = "one"\n"query.a" = "one"\n"query.b" = "two"\n' >real.toml
: >generated.toml
for names in real generated; do
  # With no provider configured, two routes rightly answer 503. From the list of tokens, the run
  # would learn the id of its own and revoke it. A renamed or deleted repo would end it too.
  NO_PROXY=127.0.0.1 timeout 600 schemathesis --config-file "$names.toml" run "$url/openapi.json" \
    --header "Authorization: Bearer $token" --exclude-path-regex '^/v1/auth/(google|oidc)$' \
    --exclude-operation-id list_tokens --exclude-operation-id rename_repo --exclude-operation-id delete_repo \
    --checks not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance \
    --phases coverage,fuzzing --max-examples "${CTX_EXAMPLES:-25}" --seed 1 --generation-database none
done
