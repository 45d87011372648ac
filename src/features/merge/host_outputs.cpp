#include "features/merge/host_outputs.hpp"

#include "base/hash.hpp"
#include "base/stats/summary.hpp"
#include "checks/common/follow.hpp"
#include "features/merge/summary.hpp"
#include "oracle/divergence.hpp"

namespace assay::features {
namespace {

constexpr std::size_t k_most_details = 20;

/// Pairs an item with a step's arm or a campaign's target.
using Place = std::pair<std::string, std::string>;

struct Output {
  Prompt prompt;
  Reply reply;
};

/// The keys are the place, and then the request.
using Outputs = std::map<Place, std::map<std::string, Output>>;

bool is_greedy(const Request& request) {
  return request.action == Action::generate && !request.bare && request.options.members().empty() &&
         request.constraints.forced_ids.empty();
}

Outputs outputs_of(const RunData& part) {
  Outputs outputs;
  if (part.campaign) {
    for (const Attempt& attempt : part.campaign->attempts) {
      if (attempt.is_trial()) {
        outputs[{"", attempt.cell.target}][attempt.cell.name()] = {{attempt.cell.name()},
                                                                   {.text = attempt.reply}};
      }
    }
    return outputs;
  }
  const auto visit = [&](const std::string& key, const Probe& probe, const Observation& observation,
                         Seconds) {
    const auto step = parse_number(key.substr(0, key.find('/')));
    const Wave& wave = probe.waves.at(0);
    if (step && !probe.timed && is_greedy(wave.requests.at(0)) && observation.replies.at(0).ok()) {
      const Item& item = part.header.plan.items.at(static_cast<std::size_t>(*step));
      outputs[{item.name, (item.step.empty() ? "" : item.step + ", ") + wave.arm}].emplace(
          sha256(to_json(wave.requests[0]).dump()), Output{wave.requests[0].input, observation.replies[0]});
    }
  };
  Store(part.folder, Store::Access::read).visit_probes("replies", visit);
  return outputs;
}

std::optional<Row> compare(const std::map<std::string, Output>& first,
                           const std::map<std::string, Output>& other) {
  Row row{.id = "fleet.outputs", .reason = "identical"};
  std::size_t compared = 0;
  std::size_t different = 0;
  std::optional<double> widest_gap;
  stats::Sample shifts;
  for (const auto& [asked, own] : other) {
    if (!first.contains(asked)) {
      continue;
    }
    ++compared;
    const Trace trace = trace_of(own.prompt, first.at(asked).reply, own.reply);
    std::ranges::copy(trace.shifts(), std::back_inserter(shifts));
    if (trace.base.output() != trace.other.output() && ++different <= k_most_details) {
      row.details.push_back(fmt::format("{}: {} against {}", in_quotes(own.prompt.text(), 30),
                                        in_quotes(trace.other.output(), 50),
                                        in_quotes(trace.base.output(), 50)));
    }
    if (const Position* flip = trace.first_flip()) {
      widest_gap = std::max(widest_gap, top_two_gap(flip->base));
    }
  }
  const auto shift = shifts.empty() ? std::nullopt : std::optional(stats::mean(shifts));
  row.data = Json::object(
      {{"replies", compared}, {"different", different}, {"kl", shift}, {"widest_gap", widest_gap}});
  row.summary = fmt::format("{} of {} differ", different, compared) +
                (shift ? fmt::format("; KL {:.1e}", *shift) : "") +
                (widest_gap ? fmt::format("; top-2 gaps to {:.2f}", *widest_gap) : "");
  if (different > 0) {
    row.status = Status::unresolved;
    row.reason = "differs";
  }
  return compared == 0 ? std::nullopt : std::optional(row);
}

} // namespace

Rows compare_outputs(const std::vector<RunData>& parts) {
  Rows rows;
  Outputs firsts;
  std::map<Place, std::string> first_hosts;
  for (const RunData& part : parts) {
    for (auto& [place, outputs] : outputs_of(part)) {
      const std::string host = host_of(part);
      if (const auto [first, is_new] = first_hosts.emplace(place, host); is_new) {
        firsts[place] = std::move(outputs);
      } else if (auto row = compare(firsts[place], outputs)) {
        row->item = place.first;
        row->case_name = fmt::format("{}: {} against {}", place.second, host, first->second);
        row->host = host;
        rows.push_back(std::move(*row));
      }
    }
  }
  return rows;
}

} // namespace assay::features
