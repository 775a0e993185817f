// A line that could be a row of the table is read, or it is named in a message.

#include "reading.hpp"

using namespace test;

namespace {

const Rows square{{1, 2}, {3, 4}};

}  // namespace

Test(rows, ordinary_files_need_no_warning) {
  for (const char* text : {
           "x,y\n1,2\n3,4\n",
           "Run 1,Run 2\n1,2\n3,4\n",
           "Report 2024,\n,\n1,2\n3,4\n",
           "Stiffness\n\n1,2\n\n3,4\n",
           ",0,1\n0,1,2\n1,3,4\n",
           "# 2 2\n1 2\n# 9 9\n3 4 # the last\n",
           "########\n#X,Y\n1,2\n3,4\n",
           "# size,2,2\nname,x,y\na,1,2\n# see note 5, page 6, line 7\nb,3,4\n",
           "# name: K\n# type: symmetric\n1 2\n3 4\n",
           "Lot # 1,1,2\nLot # 2,3,\"4\" # checked\n",
           "Experiment 3\nRow 1\t1\t2\nRow 2\t3\t4\n",
           "Exported,2024-01-05\n,,x,y\n,0,1,2\n,1,3,4\n",
           ",Unnamed: 0.1,Unnamed: 0,x,y\n0,0,0,1,2\n1,1,1,3,4\n",
           "H\xF6he;L\xE4nge\r\n1;2\r\n# Z\xFCrich\r\n3;4\r\n",
       }) {
    expect_warning(text, square, {});
  }
}

Test(rows, the_column_numbers_of_pandas_are_a_header) {
  const std::vector<std::string> named{"line 1", "taken for a header", "--no-header"};
  expect_warning("0,1\n4.5,1.5\n1.5,3.5\n", {{4.5, 1.5}, {1.5, 3.5}}, named);
  expect_warning("0,1\n1,2.0\n3,4.0\n", square, named);
  expect_warning("0;1\n1,0;2,0\n3,0;4,0\n", square, named);
  expect_warning("\"2020\",\"2024\"\n1,2\n3,4\n", square, named);
  expect_warning("0\n1.0\n2.5\n", {{1}, {2.5}}, named);
  expect_warning("asset,0\nbond,1.5\nstock,2.5\n", {{1.5}, {2.5}}, named);
  expect_warning("year,0,1\n2020,1,2\n2024,3,4\n", square, named);
  expect_warning("0,1\n4.5,1.5\n", {{4.5, 1.5}}, {}, {.header = true});
  expect_warning("0,1\n4.5,1.5\n", {{0, 1}, {4.5, 1.5}}, {}, {.header = false});
  expect_warning("x,y\n0,1\n4.5,1.5\n", {{0, 1}, {4.5, 1.5}}, {});
}

Test(rows, a_first_row_that_may_be_a_header_is_named) {
  const std::vector<std::string> named{"line 1", "read as a row", "--header"};
  expect_warning("0,1\n1,0\n", {{0, 1}, {1, 0}}, named);
  expect_warning("0,1\n-2.5,-0.5\n", {{0, 1}, {-2.5, -0.5}}, named);
  expect_warning("0\n0.5\n", {{0}, {0.5}}, named);
  expect_warning("1,2\n0.5,1.5\n", {{1, 2}, {0.5, 1.5}}, named);
  expect_warning("land,2020,2021\nPeru,3,4\n", {{2020, 2021}, {3, 4}}, named);
}

Test(rows, a_written_first_row_is_never_taken_for_a_header) {
  const Scratch folder;
  for (const char* text : {"0,1\n4.5,1.5\n", "0\n1.5\n", "0,1,2\n", "0,1\n1,0\n"}) {
    const flag::Matrix A = flag::io::read_matrix(folder.write("a.csv", text), {.header = false}).matrix;
    for (const char* name : {"b.csv", "b.tsv", "b.txt"}) {
      const Path path = folder.write(name, "");
      flag::io::write_matrix(path, A);
      expect_warning(read_file(path), rows_of(A), {});
    }
  }
}

Test(rows, a_header_that_may_be_a_row_is_named) {
  expect_warning("alpha,about 4,2\nbeta,3,5\n", {{3, 5}}, {"line 1"});
  expect_warning("alpha,about 4,2\nbeta,3,5\n", {{3, 5}}, {}, {.header = true});
  expect_refusal(".csv", "Err:502,Err:502\n4,5\n", {"line 1"});
  expect_warning(",1,2\n3,4,5\n", {{4, 5}}, {"line 1"});
  expect_warning("load\nabout 4.5\n2\n", {{2}}, {"line 2"});
  expect_warning("name,x\na,about 4.5\nb,2\n", {{2}}, {"line 2"});
  expect_warning("name,x,y\na,,\nb,1,2\nc,3,4\n", square, {"line 2"}, {.header = true});
  expect_refusal(".csv", "1;2\n3,4\n5,6\n7,8\n", {"line 1"});
}

Test(rows, a_first_line_that_holds_a_number_is_named) {
  for (const std::string cell : {"CHF 1.5", "sqrt(2)", "np.float64(1.0)", "\"\""}) {
    expect_warning(cell + "\n2\n", {{2}}, {"line 1"});
  }
  for (const std::string cell : {"–1", "\u200B1", ".", "Err:502"}) expect_refusal(".csv", cell + "\n2\n", {"line 1"});
}

Test(rows, a_comment_that_fits_the_table_is_named) {
  expect_warning("name,x,y\n#1,1,2\n% 9,9,9\n3,5,6\n", {{3, 5, 6}}, {"line 2, line 3", "skipped as a comment"});
}

Test(rows, the_expected_number_settles_the_doubt) {
  expect_warning("0\n0\n1\n", {{0}, {0}, {1}}, {}, {.expected_rows = 3});
  expect_warning("0\n0\n1\n", {{0}, {0}, {1}}, {"line 1"}, {.expected_rows = 2});
}

Test(rows, a_name_may_start_like_a_comment) {
  expect_warning(",x,y\n# rooms,1,2\n% change,3,4\n", square, {"line 2", "line 3", "comment"});
  expect_warning("% change,1,2\narea,3,4\n", square, {"line 1"});
  expect_warning("a 1 2\n# 9 9\n#2 3 4\n", square, {"line 2", "line 3"});
  expect_warning("a\t1\t2\n// b\t3\t4\n", square, {"line 2"});
  expect_refusal(".csv", "a,1,2\n# rooms,3,NA\n", {"line 2", "'NA'"});
}

Test(rows, an_error_of_a_spreadsheet_is_no_comment) {
  for (const std::string cell : {"#NV", "####", "#WERT!", "#YOK", "#ЗНАЧ!"}) {
    expect_refusal(".csv", cell + ";2\n3;4\n", {"line 1", cell});
    expect_refusal(".csv", "1,2\n" + cell + ",#NV\n5,6\n", {"line 2", cell});
    expect_refusal(".csv", "1\n" + cell + "\n3\n", {"line 2", cell});
  }
  expect_refusal(".csv", "1,#NV,#NV\n4,5,6\n", {"line 1", "'#NV'"});
  expect_warning("####\n1\n2\n", {{1}, {2}}, {"line 1"});
}

Test(rows, an_empty_row_is_named) {
  expect_warning("a,b\n1.0,2.0\n,\n3.0,4.0\n", square, {"line 3", "empty"});
  expect_warning("a\tb\n\t\n1\t2\n3\t4\n\t\n", square, {"line 2, line 5"});
  expect_warning("1,2\n\"\",\"\"\n3,4\n", square, {"line 2"});
  expect_warning("load\n\n2\n", {{2}}, {"line 2:"});
  expect_warning("1\n\n2\n\n", {{1}, {2}}, {"line 2:"});
  expect_warning("1,2\n3,4\n,\n,\n,\n,\n,\n,\n,\n", square, {"line 7 and more"});
}

Test(rows, a_total_is_named) {
  const std::string total = "name,x\na,1\nTotal,1\n";
  expect_warning(total, {{1}, {1}}, {"line 3", "total"});
  expect_warning(total, {{1}, {1}}, {}, {.row_names = true});
  expect_warning("name,x\nTotal,3\na,1\n", {{3}, {1}}, {});
}

Test(rows, a_lone_comma_is_not_guessed) {
  const std::string column = "Last\r\n4,5\r\n1,25\r\n";
  expect_refusal(".csv", column, {"line 2", "--decimal comma", "--decimal point"});
  expect_warning(column, {{4.5}, {1.25}}, {}, {.decimal = ','});
  expect_warning(column, {{4, 5}, {1, 25}}, {}, {.decimal = '.'});
  expect_warning("My matrix\n1,2\n3,4\n", square, {"line 2", "--decimal"});
  expect_warning("Last;\n4,5;\n1,25;\n", {{4.5}, {1.25}}, {});
  expect_warning("a 1 4,5\nb 2 1,25\n", {{1, 4.5}, {2, 1.25}}, {});
  expect_warning("a|4,5\nb|1,25\n", {{4.5}, {1.25}}, {});
  expect_refusal(".csv", "\"1,234\"\n\"2,500\"\n", {"line 1", "thousands"});
  expect_refusal(".txt", "4,1;\n1,3;\n", {"line 1", "semicolons"});
}

Test(rows, the_rules_hold_far_down_a_file) {
  std::string comments, rows, indented;
  for (int k = 0; k < 300; ++k) {
    comments += "# 1 2\n";
    rows += "a,1\n";
    indented += ",1,2\n";
  }
  expect_warning(comments + "1 2\n3 4\n", square, {});
  expect_warning(rows + "% b,1\n", Rows(301, {1}), {"line 301"});
  expect_refusal(".csv", indented + "3,4,\n", {"line 301"});
}
