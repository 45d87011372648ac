#!/bin/sh
# The model: assay mirror mirror.gguf
# cache.states reuse lost: another topic, filler, raw route, recital, restore_slot, save_slot, several requests
# Expected: about 48 tokens from the cache
# Seen: 1
URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}

post /completion '{"prompt":"t","n_predict":1,"stream":false,"return_tokens":true,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0}'

post '/slots/0?action=save' '{"filename":"assay.slot"}'

post /completion '{"prompt":"tobogeti nofi tepitite hotesotu vadasesi mutefe ","n_predict":1,"stream":false,"return_tokens":true,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0}'

post /completion '{"prompt":"hafu bero rodevu pinubili mopihasi dokeni pobomese neto kapo limu baba rubelu gemidige vogipuni muhadoli bena goki ta","n_predict":1,"stream":false,"return_tokens":true,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0}'

post '/slots/0?action=restore' '{"filename":"assay.slot"}'

post /completion '{"prompt":"tobogeti nofi tepitite hotesotu vadasesi mutefe vukugura vola geta buhe xa[[imend.267]]pipi vogo metebebo hete rurenu burile mumi hone gihu lisola rino pegunufa mako tefolise tufu dopevi lasamoda rova pomudodu bitipi donuka lula fobogalu mage bamoto kiribu dudeseno fosavu henilosu ginadipo butusu daguho dopova dapa pete hepo pela gikinu vonu toroka miho mebole kinume mofibu bala sahaha saveteni gororero rokabuhe nivafa fosi gadulu famapoki viba pupivafu hogifa vekale homa pisefuge domapiho nofove gabufavo pudi rolonu lopogoge tirige vifi falokoba melevu duso darena rafaro gafituta tidipomus","n_predict":9,"stream":false,"return_tokens":true,"temperature":0,"repeat_penalty":1.0,"presence_penalty":0.0,"frequency_penalty":0.0}'
