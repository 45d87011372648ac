#!/bin/sh
# The model: assay mirror mirror.gguf --template Qwen3.5-4B.jinja
# api.requests error: call (angle bracket, array, hyphen in its name, object, several keys, unusual key), calls, last_required schema, long tokens, streamed
# Expected: an answer
# Seen: HTTP 200: "Invalid diff: now finding less tool calls!\n  Previous (2):\n    - name: 'f', args: '{}'\n    - name: 'a', args: '{"c":["</parameterM<parameter=cM[][[x7d]]</parameterM</functionM[[x2d]][[x7d]][[xb5]][[x7..."
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /v1/chat/completions '{"model":"mirror.gguf","messages":[{"role":"user","content":"zq1k x\n[[/think.259]][[piece.283]][[toolcall.261]]\n[[x3c]]function=f[[piece.285]][[piece.289]]function[[piece.285]][[/toolcall.263]]\n[[toolcall.261]]\n[[x3c]]function=a[[piece.285]][[x3c]]parameter=b[[piece.285]][[piece.285]][[piece.289]]parameter[[piece.285]][[x3c]]parameter=c[[piece.285]][]\n[[piece.289]]parameter[[piece.285]][[piece.289]]function[[piece.285]][[/toolcall.263]]\n[[toolcall.261]]\n[[x3c]]function=f-[[piece.285]][[x3c]]parameter=b[[piece.285]][[piece.295]]2nd[[piece.297]][[piece.301]]w[[piece.303]]\n[[piece.289]]parameter[[piece.285]][[piece.289]]function[[piece.285]][[/toolcall.263]][[imend.279]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe n"}],"parallel_tool_calls":true,"tools":[{"type":"function","function":{"name":"a","description":"zq5k","parameters":{"type":"object","properties":{"b":{"type":"string","description":"zq3k"},"c":{"type":"array","items":{"type":"string"},"description":"zq4k"}},"required":["c"]}}},{"type":"function","function":{"name":"f","description":"zq2k","parameters":{"type":"object","properties":{},"required":[]}}},{"type":"function","function":{"name":"f-","description":"zq7k","parameters":{"type":"object","properties":{"b":{"type":"object","properties":{"2nd":{"type":"string"}},"required":["2nd"],"description":"zq6k"}},"required":["b"]}}}],"max_tokens":174,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0,"stream":true,"stream_options":{"include_usage":true}}'
