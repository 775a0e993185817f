// Matrices of cells, and moving members into and out of them. Like its neighbours, this file has no include guard:
// lanes.cpp includes it once for each instruction set.

template <class R>
using Lanes = hn::Mask<hn::ScalableTag<R>>;

// A bit for each lane that is set.
template <class R>
HWY_INLINE unsigned bits_of(Lanes<R> set) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(hn::ScalableTag<R>(), set, bytes.data());
  return bytes[0] | unsigned{bytes[1]} << 8U;
}

template <class R>
struct Cells {
  R* data;
  Dim down, across;

  HWY_INLINE Vector<R> operator()(Dim i = 0, Dim j = 0) const { return load(data + i * down + j * across); }
  HWY_INLINE void set(Dim i, Dim j, Vector<R> value) const { store(value, data + i * down + j * across); }
  HWY_INLINE Cells from(Dim i, Dim j) const { return {data + i * down + j * across, down, across}; }
  HWY_INLINE Cells transposed() const { return {data, across, down}; }

  // Element i of a vector of ints, which must be small enough for R to hold.
  HWY_INLINE std::array<R, lanes<R>> ints(Dim i) const {
    std::array<R, lanes<R>> numbers;
    for (Dim lane = 0; lane < lanes<R>; ++lane) {
      int number = 0;
      std::memcpy(&number, data + i * down + lane, sizeof number);
      numbers[lane] = static_cast<R>(number);
    }
    return numbers;
  }
  HWY_INLINE void set_ints(Dim i, Vector<R> value) const {
    std::array<R, lanes<R>> numbers;
    store(value, numbers.data());
    for (Dim lane = 0; lane < lanes<R>; ++lane) {
      const auto number = static_cast<int>(numbers[lane]);
      std::memcpy(data + i * down + lane, &number, sizeof number);
    }
  }
};

// What the loops over a group share.
template <class R>
struct Group {
  const Line *line, *end_line;
  Dim ahead;
  unsigned unusual = 0;

  HWY_INLINE void require(Lanes<R> usual) { unusual |= bits_of<R>(hn::Not(usual)); }

  // A batch is as slow as the memory unless a later group arrives all the while, so every loop asks for a few lines.
  // Narrower vectors take more passes, and so ask for less in each.
  template <Dim Vectors>
  HWY_INLINE void fetch() {
    constexpr Dim count = ceil_div<Dim>(Vectors * sizeof(Vector<R>), cache_line);
    if (end_line - line < count) return;
    FLAG_UNROLL
    for (Dim i = 0; i < count; ++i) __builtin_prefetch(line[i].address + ahead * line[i].stride, 0, 2);
    line += count;
  }
};

// Each round moves one bit of an element's lane into the number of its vector.
template <class R>
HWY_INLINE void transpose(std::array<Vector<R>, lanes<R>>& square) {
#if HWY_TARGET == HWY_AVX2
  // Shuffles across a vector's halves are slow here, so only the last round has any.
  const hn::ScalableTag<R> tag;
  constexpr Dim half = lanes<R> / 2;
  FLAG_UNROLL
  for (Dim left = half; left > 1; left /= 2) {
    const auto before = square;
    FLAG_UNROLL
    for (Dim j = 0; j < lanes<R>; j += 2) {
      const Dim from = j / half * half + j % half / 2;
      square[j] = hn::InterleaveLower(tag, before[from], before[from + half / 2]);
      square[j + 1] = hn::InterleaveUpper(tag, before[from], before[from + half / 2]);
    }
  }
  const auto before = square;
  FLAG_UNROLL
  for (Dim j = 0; j < half; ++j) {
    square[j] = hn::ConcatLowerLower(tag, before[j + half], before[j]);
    square[j + half] = hn::ConcatUpperUpper(tag, before[j + half], before[j]);
  }
#else
  FLAG_UNROLL
  for (Dim left = lanes<R>; left > 1; left /= 2) {
    const auto before = square;
    FLAG_UNROLL
    for (Dim j = 0; j < lanes<R> / 2; ++j) {
      const auto halves = evens_and_odds(before[2 * j], before[2 * j + 1]);
      square[j] = halves[0];
      square[j + lanes<R> / 2] = halves[1];
    }
  }
#endif
}

// Where each lane's member lies. Lanes past the last member repeat it, and so raise no exception flag of their own.
template <class R>
using Members = std::array<std::byte*, lanes<R>>;

template <class R>
HWY_INLINE Members<R> members_of(const Footprint& footprint, Dim first, Dim count) {
  Members<R> members;
  for (Dim lane = 0; lane < lanes<R>; ++lane) {
    members[lane] = footprint.data + (first + std::min(lane, count - 1)) * footprint.stride;
  }
  return members;
}

// Transposing a piece of so few elements takes longer than moving them one by one, as ints always are.
template <class R>
constexpr Dim few_elements = lanes<R> / 4;

// Moves a piece's elements to the arena, or back for the lanes whose bits are set in `wanted`.
template <class Element, bool Back, class R>
HWY_INLINE void move_singly(const Members<R>& members, unsigned wanted, Piece piece, R* arena) {
  for (Dim i = piece.first; i < piece.end; ++i) {
    FLAG_UNROLL
    for (Dim lane = 0; lane < lanes<R>; ++lane) {
      void *in_arena = arena + (piece.cell + i) * lanes<R> + lane,
           *own = members[lane] + piece.offset + i * sizeof(Element);
      if ((wanted >> lane & 1U) != 0) std::memcpy(Back ? own : in_arena, Back ? in_arena : own, sizeof(Element));
    }
  }
}

template <class R>
constexpr unsigned all_lanes = (1U << lanes<R>)-1;

// The part of a vector that a piece uses, or the whole of it.
template <class R, bool Whole>
class PieceMask {
 public:
#if HWY_TARGET <= HWY_AVX3 && !HWY_IS_ASAN
  // The compiler would make the mask anew for each member.
  HWY_INLINE explicit PieceMask(const Piece& piece) : mask_(mask_of<R>(piece.first, piece.end)) {}
  HWY_INLINE Vector<R> read(const R* from) const {
    return Whole ? load(from) : hn::MaskedLoad(mask_, hn::ScalableTag<R>(), from);
  }
  HWY_INLINE void write(Vector<R> v, R* to) const {
    Whole ? store(v, to) : hn::BlendedStore(v, mask_, hn::ScalableTag<R>(), to);
  }

 private:
  Lanes<R> mask_;
#else
  HWY_INLINE explicit PieceMask(const Piece& piece) : first_(piece.first), end_(piece.end) {}
  HWY_INLINE Vector<R> read(const R* from) const { return load_lanes<Whole>(from, first_, end_); }
  HWY_INLINE void write(Vector<R> v, R* to) const { Whole ? store(v, to) : store_part(v, to, first_, end_); }

 private:
  Dim first_, end_;
#endif
};

template <bool Whole, class R>
HWY_INLINE void load_piece(const Members<R>& members, Piece piece, R* arena) {
  const PieceMask<R, Whole> mask(piece);
  std::array<Vector<R>, lanes<R>> square;
  FLAG_UNROLL
  for (Dim lane = 0; lane < lanes<R>; ++lane) {
    square[lane] = mask.read(reinterpret_cast<const R*>(members[lane] + piece.offset));
  }
  transpose<R>(square);
  FLAG_UNROLL
  for (Dim i = 0; i < lanes<R>; ++i) {
    if (Whole || (i >= piece.first && i < piece.end)) store(square[i], arena + (piece.cell + i) * lanes<R>);
  }
}

template <bool Whole, class R>
HWY_INLINE void store_piece(const Members<R>& members, unsigned wanted, Piece piece, const R* arena) {
  const PieceMask<R, Whole> mask(piece);
  std::array<Vector<R>, lanes<R>> square;
  FLAG_UNROLL
  for (Dim i = 0; i < lanes<R>; ++i) square[i] = load(arena + (piece.cell + i) * lanes<R>);
  transpose<R>(square);
  FLAG_UNROLL
  for (Dim lane = 0; lane < lanes<R>; ++lane) {
    R* to = reinterpret_cast<R*>(members[lane] + piece.offset);
    if ((wanted >> lane & 1U) != 0) mask.write(square[lane], to);
  }
}

template <class R>
HWY_NOINLINE void load_members(Group<R>& group, const Footprint& footprint, const Members<R>& members, R* arena) {
  for (const Piece& piece : footprint.pieces) {
    group.template fetch<2>();
    if (footprint.is_int) {
      move_singly<int, false>(members, all_lanes<R>, piece, arena);
    } else if (piece.end - piece.first == lanes<R>) {
      load_piece<true>(members, piece, arena);
    } else if (piece.end - piece.first > few_elements<R>) {
      load_piece<false>(members, piece, arena);
    } else {
      move_singly<R, false>(members, all_lanes<R>, piece, arena);
    }
  }
}

// Writes back the members whose bits are set in `wanted`.
template <class R>
HWY_NOINLINE void store_members(Group<R>& group, const Footprint& footprint, const Members<R>& members, unsigned wanted,
                                R* arena) {
  // The lines that were read last are the most likely to be in the cache still.
  for (const Piece& piece : std::views::reverse(footprint.pieces)) {
    group.template fetch<2>();
    // Stores would wait one after another for the lines that the arena has pushed out.
    if (&piece != &footprint.pieces.front()) {
      const Dim next = (&piece)[-1].offset;
      FLAG_UNROLL
      for (Dim lane = 0; lane < lanes<R>; ++lane) __builtin_prefetch(members[lane] + next, 1, 3);
    }
    if (footprint.is_int) {
      move_singly<int, true>(members, wanted, piece, arena);
    } else if (wanted != all_lanes<R>) {
      store_piece<false>(members, wanted, piece, arena);
    } else if (piece.end - piece.first == lanes<R>) {
      store_piece<true>(members, all_lanes<R>, piece, arena);
    } else if (piece.end - piece.first > few_elements<R>) {
      store_piece<false>(members, all_lanes<R>, piece, arena);
    } else {
      move_singly<R, true>(members, all_lanes<R>, piece, arena);
    }
  }
}
