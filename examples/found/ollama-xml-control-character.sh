#!/bin/sh
# The model: assay mirror mirror.gguf
# api.requests error: call (control character)
# Expected: the engine to live
# Seen: that the engine hung: it answers nothing after HTTP 500: "XML syntax error on line 5: illegal character code U+001B"
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror","messages":[{"role":"user","content":"zq1k x\n[[toolcall.261]]\n[[x3c]]function=f[[x3e]]\n[[x3c]]parameter=b[[x3e]]\n[[x1b]]\n[[x3c]]/parameter[[x3e]]\n[[x3c]]/function[[x3e]]\n[[/toolcall.263]][[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopo"}],"tools":[{"type":"function","function":{"name":"f","description":"zq3k","parameters":{"type":"object","properties":{"b":{"type":"string","description":"zq2k"}},"required":["b"]}}}],"max_tokens":66,"temperature":0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
