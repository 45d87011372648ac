#!/bin/sh
# The model: assay mirror mirror.gguf
# tools.calls wrong call: call (carriage return)
# Expected: f {"a":"\r"}
# Seen: f {"a":""}
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror","messages":[{"role":"user","content":"zq1k x\n[[toolcall.261]]\n[[x3c]]function=f[[x3e]]\n[[x3c]]parameter=a[[x3e]]\n[[x0d]]\n[[x3c]]/parameter[[x3e]]\n[[x3c]]/function[[x3e]]\n[[/toolcall.263]][[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopo"}],"tools":[{"type":"function","function":{"name":"f","description":"zq3k","parameters":{"type":"object","properties":{"a":{"type":"string","description":"zq2k"}},"required":["a"]}}}],"max_tokens":66,"temperature":0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
