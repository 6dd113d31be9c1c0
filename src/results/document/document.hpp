#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"

// A verdict as data. The gate, fabmark-accept and fabmark-trend each build one VerdictDocument, and know
// nothing of formats or files:
//
//   DocumentOptions options;
//   add_options(command_line, options);                    // outputs.hpp
//   command_line.parse();
//   VerdictWriter writer(options, inputs);                 // refuses a bad file before any work is done
//   const VerdictDocument document = document_of(judge(inputs));
//   writer.write(document);
//   return exit_status_of(document.conclusion, strict);
//
// Every string here is plain text, which the writers escape; only Charts return HTML. The writers also decide
// how much of a long document fits their format (see writers.hpp), so a builder lists everything.
namespace fabmark::results {

/// The answer as a whole, with the start of its headline.
enum class Conclusion {
  passed,             ///< "PASS", exit 0
  passed_with_doubt,  ///< "PASS (inconclusive)", exit 0, or 4 under --strict
  inconclusive,       ///< "INCONCLUSIVE", exit 4: the data cannot decide, and must not be taken for a pass
  failed,             ///< "FAIL", exit 1
};

ExitStatus exit_status_of(Conclusion conclusion, bool strict = false);

/// What a row or a section means for the reader, the most important first. It gives the colour, and decides
/// what a writer keeps when not everything fits.
enum class Tone {
  bad,
  doubtful,
  good,
  neutral,
  routine,  ///< nothing to see, such as a row that stayed the same: it may be folded away or left out
};

struct VerdictTable {
  enum class Content {
    word,    ///< stands at the left, and is never broken
    figure,  ///< stands at the right
    prose,   ///< may be wrapped where the table is too wide
  };

  struct Heading {
    std::string title;
    Content content = Content::word;
    bool is_optional = false;  ///< a narrow terminal may leave it out
  };

  struct Row {
    std::vector<std::string> cells;  ///< one for each column. The first is the verdict, and shows the tone
    Tone tone = Tone::neutral;
  };

  std::vector<Heading> columns;
  std::vector<Row> rows;
  std::size_t rows_left_out = 0;  ///< by the builder; the writers add them to their "N more rows"

  /// The row's cells after its verdict and name, as "metric p50_us, ratio 1.2", for a TestCase's message.
  /// Cells that are empty or "-" are left out.
  std::string details_of(const Row& row) const;
};

/// Returns HTML, made with html.hpp and results/html. It is called only if a page is written.
using Charts = std::function<std::string()>;

/// One part of the evidence. Every member may be empty.
struct VerdictSection {
  std::string heading;  ///< without one, the section stands directly under the headline
  Tone tone = Tone::neutral;
  VerdictTable table;
  std::vector<std::string> notes;  ///< sentences under the table
  Charts charts;                   ///< under the notes
  VerdictTable brief;              ///< if it has rows, a terminal gets it in place of `table`
};

/// One <testcase> of JUnit. Its group and name should stay the same from run to run, as CI tracks them.
struct TestCase {
  enum class State { passed, failed, skipped };

  std::string group;
  std::string name;
  State state = State::passed;
  std::string failure_type;  ///< such as "slower"; written only if it failed
  std::string message;
};

/// JSON that keeps its keys in the order in which they were added. json.hpp helps to build it.
using JsonData = nlohmann::ordered_json;

/// The functions are called only for the format that needs them, as they may be costly. They may refer to
/// what was judged, which must then outlive the document.
struct VerdictDocument {
  Conclusion conclusion = Conclusion::passed;
  std::string summary;  ///< the rest of the headline: "1 slower, 19 same"

  /// What was judged, in a short line each: the files, dates or nodes. It comes before the sections.
  std::vector<std::string> subject;

  /// What the reader must not miss, in a sentence each: the cause, a doubt, what to do next. They stand next
  /// to the headline in every format.
  std::vector<std::string> findings;

  std::vector<VerdictSection> sections;

  /// The small print after the sections: how to read them, and how the verdict was reached.
  std::vector<std::string> remarks;

  /// For JUnit, which also gets the findings and remarks.
  std::function<std::vector<TestCase>()> test_cases;

  /// For JSON: an object. The writer puts "passed", "inconclusive", "findings" and "remarks" before its keys.
  std::function<JsonData()> data;

  /// For the page, after everything else: whole <section>s, such as those of results/html/page.hpp.
  Charts charts;

  /// For a page that begins with a sheet which can stand alone. It has the `caption`, the headline, the
  /// findings, these charts and the next step. A terminal gets those two texts too.
  Charts sheet;
  std::string caption;
  std::string next_step;

  /// "FAIL: 1 slower, 19 same"
  std::string headline() const;
};

/// A measured value with about four digits. Only extreme values get an exponent.
std::string figure_text(double value);

/// "1 row", "2 rows"
std::string count_text(std::size_t count, std::string_view one, std::string_view several);

}  // namespace fabmark::results
