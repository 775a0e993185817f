// --distributed: every rank runs the same subcommand, and rank 0 alone reads, writes and prints.
#pragma once

#include <span>

#include "cli/command.hpp"
#include "tools/compare/tiling.hpp"

namespace flag::cli {

using compare::add_rank_keys, compare::describe_ranks, compare::FromFirstRank;

// Runs a command line. With --distributed in it, an error on any rank becomes the same error on all.
Status on_every_rank(std::span<char* const> words, const std::function<Status()>& command);

// Starts MPI, which must come after any forking. Throws unless all ranks were given the same command.
void join_ranks();
// This is also true if there are no other ranks.
bool is_first_rank();

// All ranks call it. Rank 0 gathers A if it is distributed, and adds it to the files.
void add_output(io::OutputFiles& files, const std::string& path, const View& A);

}  // namespace flag::cli
