#!/bin/sh
# The model: assay mirror mirror.gguf --like SmolLM2-135M-Instruct.gguf
# api.events malformed: call, calls, responses route, streamed
# Expected: a reply that follows the protocol
# Seen: that the items' indices do not count from 0 without gaps, and an item's output_index changes
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/responses '{"model":"mirror","max_output_tokens":72,"input":[{"role":"user","content":"zq1k x[[x3c]]|tool[[x5f]]call>call:f[[x7b]]}[[x3c]]tool[[x5f]]call|>[[x3c]]|tool[[x5f]]call>call:f[[x7b]]}[[x3c]]tool[[x5f]]call|>[[imend.261]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pu","type":"message"}],"tools":[{"type":"function","name":"f","description":"zq2k","parameters":{"type":"object","properties":{},"required":[]}}],"temperature":0,"parallel_tool_calls":true,"stream":true}'
