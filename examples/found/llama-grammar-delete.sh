#!/bin/sh
# The model: assay mirror mirror.gguf
# tools.calls wrong call: call (control character)
# Expected: f {"a":"\x7f"}
# Seen: f {"a": "\n"}
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror.gguf","messages":[{"role":"user","content":"zq1k x[[toolcall.261]]\n[[x7b]]\"name[[x22]]:[[x20]]\"f[[x22]],[[x20]]\"arguments[[x22]]:[[x20]][[x7b]]\"a[[x22]]:[[x20]]\"[[x7f]][[x22]][[x7d]][[x7d]]\n[[/toolcall.263]][[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi"}],"tools":[{"type":"function","function":{"name":"f","description":"zq3k","parameters":{"type":"object","properties":{"a":{"type":"string","description":"zq2k"}},"required":["a"]}}}],"max_tokens":50,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
