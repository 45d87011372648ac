#!/bin/sh
# The model: assay mirror mirror.gguf
# api.text text lost: call, responses route
# Expected: the text "a"
# Seen: ""
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/responses '{"model":"mirror","max_output_tokens":39,"input":[{"role":"user","content":"zq1k xa[[x0a]]\n[[toolcall.261]]\n[[x3c]]function=f[[x3e]]\n[[x3c]]/function[[x3e]]\n[[/toolcall.263]][[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba m","type":"message"}],"tools":[{"type":"function","name":"f","description":"zq2k","parameters":{"type":"object","properties":{},"required":[]}}],"temperature":0,"stream":false}'
