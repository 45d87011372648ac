#!/bin/sh
# The model: assay mirror mirror.gguf --like SmolLM2-135M-Instruct.gguf
# api.events malformed: messages route, stop string (punctuation), text (punctuation)
# Expected: a reply that follows the protocol
# Seen: that the message has content of type null
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/messages '{"model":"mirror","max_tokens":9,"messages":[{"role":"user","content":"zq1k x-[[imend.261]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafa"}],"temperature":0,"stop_sequences":["-"],"stream":false}'
