#!/bin/sh
# The model: assay mirror mirror.gguf --template GLM-4.7-Flash.jinja
# template.content part lost: history, past call, text_parts
# Expected: the result "zq2k" in the prompt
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

post /v1/chat/completions '{"model":"mirror.gguf","messages":[{"role":"user","content":[{"type":"text","text":"zq1k"}]},{"role":"assistant","content":"","tool_calls":[{"id":"call00001","type":"function","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","content":[{"type":"text","text":"zq2k"}],"tool_call_id":"call00001"},{"role":"assistant","content":[{"type":"text","text":"zq3k"}]},{"role":"user","content":[{"type":"text","text":"zq4k x[[/think.259]]a[[observation.287]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafaro gafituta tidipo"}]}],"tools":[{"type":"function","function":{"name":"f","description":"zq5k","parameters":{"type":"object","properties":{},"required":[]}}}],"max_tokens":10,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'

post /apply-template '{"model":"mirror.gguf","messages":[{"role":"user","content":[{"type":"text","text":"zq1k"}]},{"role":"assistant","content":"","tool_calls":[{"id":"call00001","type":"function","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","content":[{"type":"text","text":"zq2k"}],"tool_call_id":"call00001"},{"role":"assistant","content":[{"type":"text","text":"zq3k"}]},{"role":"user","content":[{"type":"text","text":"zq4k x[[/think.259]]a[[observation.287]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafaro gafituta tidipo"}]}],"tools":[{"type":"function","function":{"name":"f","description":"zq5k","parameters":{"type":"object","properties":{},"required":[]}}}],"max_tokens":1,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":false}'
