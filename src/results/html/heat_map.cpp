#include "results/html/heat_map.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "results/compare/link_rows.hpp"
#include "results/document/document.hpp"
#include "results/document/html.hpp"
#include "results/html/rails.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

/// In a larger cluster a square stands for several links, and shows the worst of them.
constexpr std::size_t most_squares = 64;

struct LinkValue {
  const Facts& link;
  std::optional<double> value;  ///< nothing for an unreachable link
  bool misses_limit;
};

class HeatMap {
 public:
  HeatMap(LinkFigure figure, const std::vector<std::string>& hosts, bool in_bits = false)
      : figure_(figure),
        in_bits_(in_bits),
        hosts_(hosts),
        hosts_per_square_(divide_up(hosts.size(), most_squares)),
        side_(300.0 / static_cast<double>(divide_up(hosts.size(), hosts_per_square_))) {}

  /// A square's colour shows how far it is behind `expected`, or else behind the links' best quartile.
  std::string html(const std::vector<LinkValue>& links, std::optional<double> expected = {}) {
    std::vector<double> values;
    std::map<std::pair<std::size_t, std::size_t>, const LinkValue*> squares;
    std::set<std::pair<std::size_t, std::size_t>> outlined;
    for (const LinkValue& one : links) {
      if (figure_of(one.link) != figure_) continue;
      if (one.value) values.push_back(*one.value);
      const std::pair place(square_of(one.link.from_host), square_of(one.link.to_host));
      if (one.misses_limit) outlined.insert(place);
      const LinkValue*& worst = squares[place];
      if (worst == nullptr || cost_of(one.value) > cost_of(worst->value)) worst = &one;
    }
    if (squares.empty()) return "";
    std::sort(values.begin(), values.end(), [this](double a, double b) { return cost_of(a) < cost_of(b); });
    good_ = expected.value_or(values.empty() ? 1 : values[values.size() / 4]);

    // Five digits do not fit in a square.
    in_gb_per_s_ =
        figure_ == LinkFigure::bandwidth && !values.empty() && values.front() * (in_bits_ ? 8 : 1) >= 9999.5;

    std::string svg = labels();
    for (const auto& [place, link] : squares)
      svg += square(place.first, place.second, *link, outlined.contains(place));
    return fmt::format(
        "<figure><figcaption><b>{0}</b> in {1}, from row to column; {4} {2}{5}</figcaption>\n"
        "<svg class=\"heat\" viewBox=\"0 0 400 398\" role=\"img\" aria-label=\"{0}\">{3}</svg></figure>\n",
        figure_ == LinkFigure::bandwidth ? "Bandwidth" : "Latency", unit(), figure_text(in_unit(good_)), svg,
        expected ? "a link is expected to have" : "a good link has",
        outlined.empty() ? "" : ". Outlined links missed a limit");
  }

 private:
  static constexpr double margin = 96;

  std::string_view unit() const {
    if (in_bits_) return in_gb_per_s_ ? "Gbit/s" : "Mbit/s";
    return figure_ == LinkFigure::latency ? "µs" : in_gb_per_s_ ? "GB/s" : "MB/s";
  }
  double in_unit(double value) const { return value * (in_bits_ ? 8 : 1) / (in_gb_per_s_ ? 1000 : 1); }
  double edge(std::size_t square) const { return margin + side_ * static_cast<double>(square); }

  double cost_of(std::optional<double> value) const {
    const double figure = std::max(value.value_or(0), 1e-9);
    return !value ? HUGE_VAL : (figure_ == LinkFigure::bandwidth ? 1 / figure : figure);
  }

  std::size_t square_of(std::string_view host) const {
    const auto place = std::lower_bound(hosts_.begin(), hosts_.end(), std::string(host), HostOrder());
    return static_cast<std::size_t>(place - hosts_.begin()) / hosts_per_square_;
  }

  std::string labels() const {
    const auto stride = static_cast<std::size_t>(std::ceil(15 / side_));
    std::string svg;
    for (std::size_t i = 0; i * hosts_per_square_ < hosts_.size(); i += stride) {
      const std::string& host = hosts_[i * hosts_per_square_];
      const std::string name = host.substr(0, host.find('.'));
      const std::string text = xml_text(name.size() > 11 ? "…" + name.substr(name.size() - 10) : name);
      svg += fmt::format(
          R"svg(<text class="end" x="{0}" y="{1:.1f}" dy="4">{2}</text>)svg"
          R"svg(<text class="start" transform="translate({1:.1f} {0}) rotate(-90)" dy="4">{2}</text>)svg",
          margin - 5, edge(i) + side_ / 2, text);
    }
    return svg;
  }

  std::string square(std::size_t row, std::size_t column, const LinkValue& one, bool outlined) const {
    // Red starts beyond ordinary noise, and is full at a quarter of the bandwidth or sixteen times the
    // latency.
    const double doublings = std::log2(cost_of(one.value) / cost_of(good_));
    const double heat = std::clamp(
        figure_ == LinkFigure::bandwidth ? (doublings - 0.25) / 1.75 : (doublings - 1) / 3, 0.0, 1.0);
    const std::string text = one.value ? figure_text(in_unit(*one.value)) : "none";
    std::string svg = fmt::format(
        R"svg(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="rgb({:.0f},{:.0f},{:.0f})"{}>)svg"
        "<title>{} to {}: {} {}</title></rect>",
        edge(column), edge(row), side_ * 0.96, side_ * 0.96, 214 + 18 * heat, 232 - 142 * heat,
        245 - 170 * heat, outlined ? R"( class="missed")" : "", xml_text(one.link.from_host),
        xml_text(one.link.to_host), text, unit());
    if (side_ > 36) {
      const double figure = in_unit(one.value.value_or(0));
      const bool shorten = one.value && side_ < 50 && figure < 1000;
      svg += fmt::format(R"(<text class="value" x="{:.1f}" y="{:.1f}">{}</text>)",
                         edge(column) + side_ * 0.48, edge(row) + side_ * 0.48 + 4,
                         shorten ? fmt::format("{:.{}f}", figure,
                                               figure < 10    ? 2
                                               : figure < 100 ? 1
                                                              : 0)
                                 : text);
    }
    return svg + "\n";
  }

  LinkFigure figure_;
  bool in_bits_;
  const std::vector<std::string>& hosts_;
  std::size_t hosts_per_square_;
  double side_;
  double good_ = 1;
  bool in_gb_per_s_ = false;
};

std::set<RowKey> rows_that_miss(std::span<const DrawnLimit> limits) {
  std::set<RowKey> missed;
  for (const DrawnLimit& limit : limits) {
    for (const DrawnLimit::Row& row : limit.rows) {
      if (limit.excess(row.figure) > 0) missed.insert(row.key);
    }
  }
  return missed;
}

struct RailLinks {
  RailLinks(const std::vector<const ResultSet::Entry*>& rows, const std::set<RowKey>& missed) {
    std::set<std::string, HostOrder> ends;
    for (const ResultSet::Entry* row : rows) {
      const auto& [key, point] = *row;
      const Facts& link = point.facts;
      links.push_back(
          {link, point.median(link.metric == rate_metric ? rate_metric : "p50_us"), missed.contains(key)});
      ends.insert({link.from_host, link.to_host});
      for (const std::string& finding : findings_in_words(link, point.wrong)) findings.insert(finding);
      if (link.expected_mb_per_s) expected = link.expected_mb_per_s;
    }
    hosts.assign(ends.begin(), ends.end());
  }

  std::ptrdiff_t misses(LinkFigure figure) const {
    return std::ranges::count_if(
        links, [=](const LinkValue& one) { return one.misses_limit && figure_of(one.link) == figure; });
  }

  std::vector<LinkValue> links;
  std::vector<std::string> hosts;
  std::set<std::string, HostOrder> findings;
  std::optional<double> expected;
};

std::string rail_section(const RailLinks& rail, const std::string& title) {
  const std::string findings =
      joined(rail.findings, "", [](const std::string& text) { return element("li", text, "slower"); });
  return fmt::format("<section>{}<ul>{}</ul><div class=\"charts\">{}{}</div></section>\n",
                     element("h2", title),
                     findings.empty() ? element("li", "No node or link was named as slow.") : findings,
                     HeatMap(LinkFigure::bandwidth, rail.hosts).html(rail.links, rail.expected),
                     HeatMap(LinkFigure::latency, rail.hosts).html(rail.links));
}

}  // namespace

std::string links_sections(const ResultSet& run, const std::string& title,
                           std::span<const DrawnLimit> limits) {
  const std::set<RowKey> missed = rows_that_miss(limits);
  const auto rails = rails_of(run);
  std::string html;
  for (const auto& [name, rows] : rails) {
    const std::string rail = name.empty() ? ", domain not recorded" : ", rail " + name;
    html += rail_section({rows, missed}, rails.size() == 1 && name.empty() ? title : title + rail);
  }
  return html;
}

std::string worst_heat_map(const ResultSet& run, std::span<const DrawnLimit> limits, bool in_bits) {
  const std::set<RowKey> missed = rows_that_miss(limits);
  std::string html;
  std::ptrdiff_t most_misses = -1;
  for (const auto& [name, rows] : rails_of(run)) {
    const RailLinks rail(rows, missed);
    for (const LinkFigure figure : all_of_enum<LinkFigure>()) {
      if (rail.misses(figure) <= most_misses) continue;
      const bool is_rate = figure == LinkFigure::bandwidth;
      const std::string map = HeatMap(figure, rail.hosts, is_rate && in_bits)
                                  .html(rail.links, is_rate ? rail.expected : std::nullopt);
      if (!map.empty()) html = map, most_misses = rail.misses(figure);
    }
  }
  return html;
}

}  // namespace fabmark::results
