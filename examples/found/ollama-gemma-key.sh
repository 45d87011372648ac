#!/bin/sh
# The model: assay mirror mirror.gguf --like SmolLM2-135M-Instruct.gguf
# tools.calls wrong call: call (unusual key)
# Expected: f {"two words":"a"}
# Seen: no call, and the text ""
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror","messages":[{"role":"user","content":"zq1k x[[x3c]]|tool[[x5f]]call>call:f[[x7b]]two words:[[x3c]]|\"|>a[[x3c]]|\"|>}[[x3c]]tool[[x5f]]call|>[[imend.261]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu l"}],"tools":[{"type":"function","function":{"name":"f","description":"zq3k","parameters":{"type":"object","properties":{"two words":{"type":"string","description":"zq2k"}},"required":["two words"]}}}],"max_tokens":61,"temperature":0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
