#include "checks/traffic/reduction.hpp"

#include "checks/common/confirmation.hpp"
#include "generate/bodies/anonymous.hpp"
#include "generate/bodies/edits.hpp"

namespace assay::checks {

namespace {

class Reducer {
public:
  Reducer(ClientRequests requests, Finding first, RequestsJudge judge)
      : finding(std::move(first)), m_requests(std::move(requests)), m_judge(std::move(judge)) {}

  Task<bool> shrink(int tries) {
    for (std::size_t number = 0; tries > 0 && number < simpler_body_count(m_requests[0].body);) {
      ClientRequests simpler = m_requests;
      simpler[0].body = simpler_body(simpler[0].body, number);
      bool fails = false;
      if (simpler[0].body != m_requests[0].body) {
        --tries;
        fails = co_await still_fails(simpler);
      }
      m_requests = fails ? simpler : m_requests;
      number += fails ? 0 : 1;
    }
    co_return true;
  }

  /// Replaces all private values at once, then ever smaller runs of them. Returns how many are left.
  Task<std::size_t> replace_words(int tries) {
    std::vector<Json> bodies;
    std::ranges::transform(m_requests, std::back_inserter(bodies), &ClientRequest::body);
    const std::vector<std::string> values = private_values(bodies);
    std::size_t left = values.size();
    std::vector<std::pair<std::size_t, std::size_t>> runs(values.empty() ? 0 : 1, {0, values.size()});
    for (std::size_t next = 0; next < runs.size() && std::cmp_less(next, tries); ++next) {
      const auto [begin, end] = runs[next];
      Replacements more;
      for (std::size_t i = begin; i < end; ++i) {
        more[values[i]] = stand_in_for(*Json::parse(values[i]), i);
      }
      if (co_await try_replacing(more)) {
        left -= end - begin;
      } else if (end - begin > 1) {
        runs.insert(runs.end(), {{begin, (begin + end) / 2}, {(begin + end) / 2, end}});
      } else {
        const Json masked = more[values[begin]] = with_letters_masked(*Json::parse(values[begin]));
        const bool fails = co_await try_replacing(more);
        left -= fails && masked.is_string() && is_ascii(masked.text()) ? 1 : 0;
      }
    }
    co_return left;
  }

  Finding finding;

private:
  using Replacements = std::map<std::string, Json>;

  Task<bool> still_fails(ClientRequests requests) {
    Finding again = co_await m_judge(requests);
    const bool is_same = again.reason == finding.reason && is_repeat(finding, again);
    finding = is_same ? again : finding;
    co_return is_same;
  }

  Task<bool> try_replacing(Replacements more) {
    more.insert(m_replacements.begin(), m_replacements.end());
    ClientRequests replaced = m_requests;
    std::ranges::for_each(replaced,
                          [&](ClientRequest& own) { own.body = with_replacements(own.body, more); });
    const bool fails = co_await still_fails(replaced);
    m_replacements = fails ? more : m_replacements;
    co_return fails;
  }

  ClientRequests m_requests;
  RequestsJudge m_judge;
  Replacements m_replacements;
};

} // namespace

Task<ClientRequest> recall(Context& context, std::size_t index) {
  const Request request{.action = Action::recall, .client = context.item().traffic->request(index)};
  const Reply reply = co_await context.ask("", request);
  co_return ClientRequest{request.client->protocol, reply.turn};
}

Task<Row> reduced_row(std::string id, std::string place, ClientRequests requests, Finding first,
                      RequestsJudge judge, int tries) {
  constexpr int tries_when_deadly = 4;
  tries = has(first.signature, "died") ? std::min(tries, tries_when_deadly) : tries;
  const bool is_one = requests.size() == 1;
  Reducer reducer(std::move(requests), first, std::move(judge));
  bool is_private = true;
  try {
    co_await reducer.shrink(is_one ? tries : 0);
    is_private = co_await reducer.replace_words(tries) > 0;
  } catch (const Unanswered&) {
    is_private = true;
  }
  Row row = row_of(id, {first.data["case"].text()}, reducer.finding);
  row.case_name = row.case_name.empty() ? replace_all(first.reason, "_", " ") : row.case_name;
  row.summary =
      fmt::format("{}{}; {}", place,
                  first.data["part"].is_null() ? "" : " loses " + first.data["part"].text(), row.summary);
  row.details = from_json<std::vector<std::string>>(row.data["diff"]);
  row.data = Json::object({{"request", place}, {"part", first.data["part"]}, {"private", is_private}});
  co_return row;
}

std::vector<SentWave> waves_of(const std::vector<Reply>& replies) {
  std::vector<SentWave> waves;
  for (const Reply& reply : replies) {
    if (!reply.wire.body.empty()) {
      waves.push_back({{reply.wire.path, reply.wire.body}});
    }
  }
  return waves;
}

} // namespace assay::checks
