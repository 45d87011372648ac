#include "features/run/run.hpp"

#include "base/version.hpp"
#include "config/printing.hpp"
#include "config/withholder.hpp"
#include "features/run/mirrors.hpp"
#include "system/machine.hpp"

#include <ranges>

namespace assay::features {

namespace {

std::string folder_for_now() {
  return "assay-runs/" + utc_now("%Y%m%d-%H%M%S");
}

bool has_keys_in_a_plan_file(const Item& item) {
  return !item.tuning && (!item.bench || item.bench->imported.empty());
}

/// Making the folder is what claims its name, so runs that begin in the same second do not collide.
fs::path claim_run_folder(const std::string& stem) {
  fs::path folder = stem;
  for (int n = 2; !fs::create_directories(folder); ++n) {
    folder = fmt::format("{}-{}", stem, n);
  }
  return folder;
}

RunHeader header_of(const std::string& command, const Plan& plan) {
  Environment account = current_environment();
  std::erase_if(account, [](const auto& entry) {
    return !has(std::array{"USER", "LOGNAME", "HOME", "TMPDIR"}, entry.first);
  });
  return {command, std::string(version()), utc_now(), host::describe_machine(), plan, account};
}

} // namespace

Environment take_out_secrets(Plan& plan) {
  Environment secrets;
  for (ArmSpec& arm : plan.arms) {
    secrets.merge(extract_secrets(arm));
  }
  for (std::size_t step = 0; step < plan.items.size(); ++step) {
    if (auto& command = plan.items[step].command) {
      command->command.name = fmt::format("step-{}", step + 1);
      const Environment own = extract_secrets(command->command);
      for (const auto& [name, value] : own) {
        secrets[name] = value;
        plan.items[step].step = replace_all(plan.items[step].step, value, "***");
      }
      if (!own.empty()) {
        relabel_setup_step(plan.items[step]);
      }
    }
  }
  return secrets;
}

Run::Run(const NewRun& wanted) {
  const auto prepare = [&](const fs::path& folder) {
    Plan plan = wanted.plan_for ? wanted.plan_for(folder) : Plan();
    assign_mirrors(plan);
    use_arms_of(std::move(plan), wanted.secrets);
  };
  const fs::path preferred = wanted.folder.value_or(folder_for_now());
  // A bad plan or arm is reported before there is a folder to leave behind.
  prepare(preferred);
  const fs::path claimed = wanted.folder ? preferred : claim_run_folder(preferred);
  if (claimed != preferred) {
    prepare(claimed);
  }
  m_store.emplace(claimed, header_of(wanted.command, m_plan));
}

Run::Run(const fs::path& folder)
    : m_store(std::in_place, folder, Store::Access::write), m_plan(m_store->header().plan) {}

runner::ArmPool& Run::pool() {
  if (!m_pool) {
    make_pool(current_environment());
    m_pool->expect(m_store->arms());
  }
  return *m_pool;
}

void Run::use_arms_of(Plan plan, Environment secrets) {
  m_pool.reset();
  m_plan = std::move(plan);
  Environment environment = take_out_secrets(m_plan);
  environment.merge(secrets);
  std::ranges::copy(environment | std::views::values, std::back_inserter(m_secret_values));
  environment.merge(current_environment());
  make_pool(std::move(environment));
}

void Run::make_pool(Environment environment) {
  try {
    m_pool.emplace(m_plan, std::move(environment));
  } catch (const UsageError& error) {
    throw UnusableArm("{}", error.what());
  }
}

void Run::write_plan_file(const fs::path& source) const {
  if (std::ranges::all_of(m_plan.items, has_keys_in_a_plan_file)) {
    const RevealedArm hidden{.secrets = m_secret_values};
    write_file(folder() / "plan.toml",
               source.empty() ? to_toml(m_plan) : hidden.redact(read_file_or_empty(source)));
  }
}

} // namespace assay::features
