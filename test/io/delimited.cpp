#include <cmath>

#include "reading.hpp"

using namespace test;
using namespace std::complex_literals;

namespace {

const Rows table{{4, -1.5, 0.25}, {2, 5, 7}};

void expect_table(const std::string& text, const flag::io::ReadOptions& options = {}) {
  expect_matrix(".csv", text, table, options);
}

}  // namespace

Test(delimited, delimiters_and_line_ends) {
  for (const char* text : {
           "4,-1.5,0.25\r2,5,7",
           "4,-1.5,0.25\r\n\r\n  \n2,5,7\n\n",
           "4, -1.5, 0.25\n2, 5, 7\n",
           "4;-1.5;0.25\n2;5;7\n",
           "4\t-1.5\t0.25\n2\t5\t7\n",
           "4|-1.5|0.25\n2|5|7\n",
           "  4 \t-1.5   0.25\n2 5\t7 \n",
           "\t4\t-1.5\t0.25\n\t2\t5\t7\n",
           "4,-1.5,0.25,\n,,,\n2,5,7,\n,,,\n",
           ",,,\n,4,-1.5,0.25\n,2,5,7\n",
           "\"4\",\"-1.5\",\"0.25\"\n\"2\",\"5\",\"7\"\n",
           "```csv\n4,-1.5,0.25\n2,5,7\n```\n",
           "% MATLAB's comment\n4 -1.5 0.25 # first\n# 1 2 3\n2 5 7\n",
           "sep=;\n4;-1,5;0,25\n2;5;7\n",
       }) {
    expect_table(text);
  }
}

Test(delimited, titles_headers_and_row_names) {
  for (const char* text : {
           "a,b,c\n4,-1.5,0.25\n2,5,7\n",
           "a,b,2020\n4,-1.5,0.25\n2,5,7\n",
           "Stiffness matrix\n4 -1.5 0.25\n2 5 7\n",
           "Experiment 3\n4 -1.5 0.25\n2 5 7\n",
           "2024 results,,\n,,\nx,y,z\nkN,kN,m\n4,-1.5,0.25\n2,5,7\n",
           "Exported,2024-01-05\nRows,2\n\nx,y,z\n4,-1.5,0.25\n2,5,7\n",
           "The 5\" pipe\n4,-1.5,0.25\n2,5,7\n",
           "first,4,-1.5,0.25\nsecond,2,5,7\n",
           "Row 1\t4\t-1.5\t0.25\nRow 2\t2\t5\t7\n",
           "name,x,y,z\n\"a, \"\"b\"\"\",4,-1.5,0.25\nÅ,2,5,7\n",
           "day,x,y,z\n2024-01-01,4,-1.5,0.25\n2024-01-02,2,5,7\n",
           "Title\n,1,2,3\n10,4,-1.5,0.25\n20,2,5,7\n",
           ",\"two\nlines\",y,z\n1,4,-1.5,0.25\n2,2,5,7\n",
           "\t0\t1\t2\n0\t4\t-1.5\t0.25\n1\t2\t5\t7\n",
           "Unnamed: 0,x,y,z\n0,4,-1.5,0.25\n1,2,5,7\n",
           "V1 V2 V3\n1 4 -1.5 0.25\n2 2 5 7\n",
           "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";4;-1,5;0,25\n\"2\";2;5;7\n",
       }) {
    expect_table(text);
  }
  expect_matrix(".csv", "load\n4\n2\n", {{4}, {2}});
  expect_matrix(".csv", "\"\",\"x\"\n\"1\",4\n\"2\",2\n", {{4}, {2}});
}

Test(delimited, numeric_names_need_an_option) {
  expect_table("0,1,2\n4,-1.5,0.25\n2,5,7\n", {.header = true});
  expect_table("a,b,c\n4,-1.5,0.25\n2,5,7\n", {.header = true});
  expect_table(" 0 1 2\n0 4 -1.5 0.25\n1 2 5 7\n", {.header = true});
  expect_table("id,a,b,c\n1,4,-1.5,0.25\n2,2,5,7\n", {.row_names = true});

  const std::string indexed = "id,0,1,2\n0,4,-1.5,0.25\n1,2,5,7\n";
  expect_table(indexed);
  expect_table(indexed, {.header = true, .row_names = true});

  const std::string counting = "My matrix\n1 2 3\n2 5 6\n";
  expect_refusal(".txt", counting, {"line 2", "--row-names", "--no-row-names"});
  expect_matrix(".txt", counting, {{1, 2, 3}, {2, 5, 6}}, {.row_names = false});
  expect_matrix(".txt", counting, {{2, 3}, {5, 6}}, {.row_names = true});
  expect_refusal(".csv", ",2,3\n4,5,6\n", {"line 1", "column 1 is empty"}, {.header = false});
}

Test(delimited, a_faulty_cell_is_never_taken_for_a_name) {
  for (const std::string cell :
       {"n/a", "NA", "#DIV/0!", "#N/A", "1.2.3", "about 4", "(1.5)", "1.5-", "5%", "４", "****"}) {
    for (const char delimiter : {',', ';', '\t', ' '}) {
      for (int position = 0; position < 9; ++position) {
        std::string text;
        for (int k = 0; k < 9; ++k)
          text += (k == position ? cell : std::to_string(k + 3)) + (k % 3 == 2 ? '\n' : delimiter);
        expect_refusal(".csv", text, {"line " + std::to_string(position / 3 + 1)});
      }
    }
  }
  expect_refusal(".csv", "NA,1\nNA,2\n", {"line 1", "'NA'"});
  expect_refusal(".csv", "12 kg\n4\n5\n", {"line 1", "'kg'"});
  expect_refusal(".txt", "1 2 is the first row\n3 4\n", {"line 1", "'is'"});
  for (const std::string row : {"€1,€2", "（1+2j）,（3+0j）", "１,－２"}) {
    expect_refusal(".csv", row + "\n3,4\n", {"line 1", "not a number"});
  }
}

Test(delimited, missing_cells_are_refused) {
  expect_refusal(".csv", "1,,3\n4,5,6\n", {"line 1", "column 2 is empty"});
  expect_refusal(".csv", "1,2,3\n4,5,\n", {"line 2", "column 3 is empty"});
  expect_refusal(".csv", "1,2,3\n,5,6\n", {"line 2", "column 1 is empty"});
  expect_refusal(".tsv", "1\t\t3\n4\t\t6\n", {"line 1", "column 2 is empty"});
  expect_refusal(".csv", "a,b,c\n1,2,\n4,5,\n", {"line 2", "column 3 is empty"});
  expect_refusal(".csv", "1\n\"\"\n3\n", {"line 2", "empty"});
  expect_refusal(".csv", "1,2\n3,4,5\n6,7,8\n", {"line 2", "3 cells", "line 1 has 2"});
  expect_refusal(".csv", "a,1\nb,3,4\nc,5,6\n", {"line 2", "3 cells"});
  expect_refusal(".csv", "1,2\n3,4\nTotal\n", {"line 3", "'Total'"});
  expect_refusal(".csv", "1,2\n\"3,4\n5,6\n", {"line 2", "quote"});
  expect_refusal(".csv", "x,y\n,1\n,2\n", {"line 2", "column 1 is empty"});
  expect_refusal(".csv", "a,b\n", {"no numbers"});
  expect_refusal(".csv", "\n# nothing\n", {"no numbers"});
  expect_refusal(".csv", "", {"empty"});
}

Test(delimited, decimal_commas) {
  expect_table("4\t-1,5\t0,25\n2\t5\t7\n");
  expect_table("4 -1,5 0,25\n2 5 7\n");
  expect_table("4,\"-1,5\",\"0,25\"\n2,5,7\n");
  expect_table("4,\"-1,5\",\"0,25\"\n2,5,7\n", {.decimal = ','});
  expect_matrix(".csv", "1,5;2,5\n3,5;4,5\n", {{1.5, 2.5}, {3.5, 4.5}});
  expect_matrix(".csv", "1,234;2\n", {{1.234, 2}});
  expect_matrix(".csv", "1,5+2,5i;2\n", {{1.5 + 2.5i, 2}});
  expect_matrix(".csv", "1,5\n2,5\n", {{1, 5}, {2, 5}});
  expect_matrix(".csv", "1,5\n2,5\n", {{1.5}, {2.5}}, {.decimal = ','});
}

Test(delimited, a_mark_that_may_separate_thousands_is_not_guessed) {
  expect_refusal(".tsv", "1\t2\n1,234\t5\n", {"line 2", "'1,234'", "--decimal comma"});
  expect_refusal(".csv", "\"1,234\",5\n", {"line 1", "'1,234'"});
  expect_refusal(".csv", "1.234;5\n", {"line 1", "'1.234'", "--decimal point"});
  expect_refusal(".csv", "1.234;0,5\n", {"different decimal marks"});
  expect_refusal(".csv", "1.234,5;2\n3;4\n", {"line 1", "'1.234,5'"});
  expect_refusal(".tsv", "1,234\t5\n", {"thousands"}, {.decimal = '.'});
  expect_matrix(".tsv", "1,234\t5\n", {{1.234, 5}}, {.decimal = ','});
  expect_matrix(".csv", "1.234;0.5\n", {{1.234, 0.5}});
}

Test(delimited, spellings_of_real_numbers) {
  expect_matrix(".txt", "+1.5 .25 3. 1.5D+02 2.5d-1 1.5-100 \u22122 1e-400 4.9e-324 -Inf Infinity NaN\n",
                {{1.5, 0.25, 3, 150, 0.25, 1.5e-100, -2, 0, 4.9e-324, -HUGE_VAL, HUGE_VAL, NAN}});
  expect_refusal(".txt", "1 1e400\n", {"'1e400'", "too large for double"});
  expect_refusal(".txt", "1 1e99999\n", {"too large"});
  expect_refusal(".txt", "1 1e39\n", {"too large for float"}, {.type = flag::Type::float32});
  // Going by way of double would round this one to its neighbour.
  expect_matrix(".txt", "7.038531e-26\n", {{7.038531e-26F}}, {.type = flag::Type::float32});
}

Test(delimited, spellings_of_complex_numbers) {
  for (const std::string cell : {"1-2i", "1-2j", "1+-2i", "(1-2j)", "(1,-2)", "( 1.0 , -2.0 )", "1 - 2i", "1.0 - 2.0im",
                                 "1-2*I", "1e+00-2e+00J", "0.1D1-0.2D1i", "\"1-2i\""}) {
    for (const std::string delimiter : {",", ";", "\t", " "}) {
      expect_matrix(".csv", (("3" + delimiter).append(cell) + "\n").append(cell).append(delimiter) + "4\n",
                    {{3, 1. - 2i}, {1. - 2i, 4}});
    }
  }
  expect_matrix(".csv", "2j,-1e-3i,3+i,nan+infj\n", {{2i, -1e-3i, 3. + 1i, {NAN, INFINITY}}});
  expect_matrix(".csv", "i,j\n1,2\n", {{1, 2}});
  expect_matrix(".csv", "1+0i\n", {{1}}, {.type = flag::Type::float64});
}

Test(delimited, big_integers_are_rounded_only_on_request) {
  expect_matrix(".csv", "9007199254740992,-18446744073709551616\n", {{0x1p53, -0x1p64}});
  expect_refusal(".csv", "1,9007199254740993\n", {"line 1", "9007199254740993", "--type d"});
  expect_matrix(".csv", "9007199254740993\n", {{0x1p53}}, {.type = flag::Type::float64});
}

Test(delimited, lines_are_counted_across_buffers) {
  // Three bytes to a line put a buffer's end between CR and LF sooner or later.
  std::string text;
  for (int k = 0; k < 300000; ++k) text += "1\r\n";
  expect_refusal(".csv", text + "x\r\n", {"line 300001:"});
}

Test(delimited, a_damaged_first_row_is_no_second_header) {
  expect_refusal(".csv", "name,x,y\nalpha,about 4,2\nbeta,3,5\n", {"line 2", "'about 4'"});
  expect_refusal(".csv", "x,y,z\n,1,2\n3,4,5\n", {"line 2", "column 1 is empty"});
}

Test(delimited, a_number_in_display_form_is_told_how_to_mend) {
  for (const std::string cell : {"-1,500.25", "1.500,25", "1'500", "1\u00A0500,25", "1,234,567"}) {
    expect_refusal(".csv", "1;" + cell + "\n3;4\n", {"line 1", "column 2", "thousands"});
  }
  for (const std::string cell : {"(1500.25)", "1500.25-"}) {
    expect_refusal(".csv", "1," + cell + "\n3,4\n", {"line 1", "column 2", "minus sign"});
  }
}

// Passing over the padding once for each cell would take minutes.
Test(delimited, a_padded_row_takes_linear_time, .timeout = 60) {
  constexpr std::size_t count = 50000;
  std::string row;
  for (std::size_t k = 0; k < count; ++k) row += "1 ";
  row.append(20 * count, ' ');
  cr_expect_eq(flag::io::read_matrix(Scratch().write("a.txt", row)).matrix.width(), count);
}

Test(delimited, the_start_of_a_long_row_tells_its_delimiter) {
  constexpr std::size_t count = 60000;
  const std::vector<std::pair<std::string, std::complex<double>>> cells{
      {"0,50000000000000000;", 0.5}, {"(1.00000000,2.0000000),", {1, 2}}, {"1.0000000 + 2.00000i ", {1, 2}}};
  for (const auto& [cell, value] : cells) {
    std::string row;
    for (std::size_t k = 0; k < count; ++k) row += cell;
    const Rows read = rows_of(flag::io::read_matrix(Scratch().write("a.txt", row)).matrix);
    cr_expect(read == Rows{std::vector(count, value)}, "%s", cell.c_str());
  }
}
