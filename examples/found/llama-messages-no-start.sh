#!/bin/sh
# The model: assay mirror mirror.gguf --template Qwen3.5-4B.jinja
# api.events malformed: messages route, streamed, text (non-ASCII), thinking off
# Expected: a reply that follows the protocol
# Seen: that message_start is not the first event, once, and the message lacks id, and the message lacks model, and the reply is not a message of the assistant, and usage lacks input_tokens
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/messages '{"model":"mirror.gguf","max_tokens":10,"messages":[{"role":"user","content":"zq1k x[[xc3]][[xa9]][[imend.279]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafar"}],"temperature":0,"thinking":{"type":"disabled"},"stream":true,"chat_template_kwargs":{"enable_thinking":false}}'
