#!/bin/sh
# The model: assay mirror mirror.gguf
# template.content part lost: history, past call (fraction, many digits, number)
# Expected: the argument 3.14159265 in the prompt
# Seen: a prompt without it
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror.gguf","messages":[{"role":"user","content":"zq1k"},{"role":"assistant","content":"","tool_calls":[{"id":"call00001","type":"function","function":{"name":"f","arguments":"{\"b\":3.14159265}"}}]},{"role":"tool","content":"zq2k","tool_call_id":"call00001"},{"role":"assistant","content":"zq3k"},{"role":"user","content":"zq4k xa[[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafaro gafit"}],"tools":[{"type":"function","function":{"name":"f","description":"zq6k","parameters":{"type":"object","properties":{"b":{"type":"number","description":"zq5k"}},"required":["b"]}}}],"max_tokens":9,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'

post /apply-template '{"model":"mirror.gguf","messages":[{"role":"user","content":"zq1k"},{"role":"assistant","content":"","tool_calls":[{"id":"call00001","type":"function","function":{"name":"f","arguments":"{\"b\":3.14159265}"}}]},{"role":"tool","content":"zq2k","tool_call_id":"call00001"},{"role":"assistant","content":"zq3k"},{"role":"user","content":"zq4k xa[[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafaro gafit"}],"tools":[{"type":"function","function":{"name":"f","description":"zq6k","parameters":{"type":"object","properties":{"b":{"type":"number","description":"zq5k"}},"required":["b"]}}}],"max_tokens":1,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
