// Highlighting for each kind of file. It tells tokens apart, and parses nothing.

import { StreamLanguage } from "./codemirror.js";

/**
 * @typedef {{line: string, blocks: [RegExp, string][], rules: [RegExp, string | null][]}} Syntax
 * `line` starts a comment. Each of `blocks` is what starts one, and what ends it.
 */

const words = (/** @type {string} */ list) => new RegExp(`^(?:${list.trim().split(/\s+/).join("|")})(?![\\w-])`);

/** @type {Syntax["rules"]} */
const LITERALS = [
  [/^"(?:[^"\\]|\\.)*"?/, "string"],
  [/^\d[\w.]*/, "number"],
];

/** @type {Syntax} */
const C_LIKE = {
  line: "//",
  blocks: [[/^\/\*/, "*/"]],
  rules: [
    ...LITERALS,
    [/^#\s*\w+/, "meta"],
    [
      words(`if else for while do switch case default break continue return goto sizeof typedef struct union enum
        const static inline extern volatile restrict (?:__)?(?:kernel|global|local|private|constant|generic)
        layout buffer uniform shared coherent readonly writeonly __attribute__ template typename class namespace
        using auto constexpr __(?:global|device|host|shared|constant|restrict|forceinline)__`),
      "keyword",
    ],
    [
      words(`void bool signed unsigned size_t (?:u?(?:char|short|int|long)|half|float|double)\\d* [biud]?(?:vec|mat)\\d
        atomic_(?:u?int|u?long|flag|float|double) u?image\\d\\w+ sampler_t event_t`),
      "typeName",
    ],
    [
      /^(?:\w*[bB]arrier|atom(?:ic)?[_A-Z]|\w*mem_fence|memory_(?:order|scope)_|CLK_|gl_|__(?:sync|threadfence|shfl|ballot))\w*/,
      "atom",
    ],
    [/^\w+/, null],
  ],
};

/** @type {Syntax} */
const LITMUS = {
  line: "//",
  // A bracket, a star and a name are a pointer that is read.
  blocks: [...C_LIKE.blocks, [/^\(\*(?![\w(])/, "*)"]],
  rules: [
    [words("C OPENCL PTX Vulkan VULKAN exists forall filter locations P\\d+"), "keyword"],
    [/^(?:ld|st|atom|red|rmw|fence|bar|membar|cbar)(?:\.\w+)+/, "atom"],
    ...C_LIKE.rules,
  ],
};

/** @type {Syntax} */
const CAT = {
  line: "//",
  blocks: [[/^\(\*/, "*)"]],
  rules: [
    ...LITERALS,
    [words("let rec and in as include show unshow if then else fun match with procedure call end"), "keyword"],
    [words("acyclic irreflexive empty flag undefined_unless"), "atom"],
    [/^[A-Z][A-Z_]*\b/, "typeName"],
    [/^[\w.-]+/, null],
  ],
};

/** @type {Syntax} */
const ASSEMBLY = {
  line: ";",
  blocks: [],
  rules: [
    ...LITERALS,
    [/^[%@!#][\w.$]*/, "typeName"],
    [words("Op\\w*(?:Atomic|Barrier)\\w* atomicrmw cmpxchg fence atomic"), "atom"],
    [
      words("Op\\w+ define declare target attributes load store call ret br switch phi alloca getelementptr"),
      "keyword",
    ],
    [/^[\w.]+/, null],
  ],
};

/** @type {Syntax} */
const PTX = {
  line: "//",
  blocks: C_LIKE.blocks,
  rules: [
    ...LITERALS,
    [/^\.\w+/, "keyword"],
    [/^%[\w.$]+/, "typeName"],
    [/^(?:atom|red|fence|membar|bar|barrier|mbarrier|shfl|vote)(?:\.[\w:]+)+/, "atom"],
    [/^[\w.$]+/, null],
  ],
};

/** @param {Syntax} syntax */
const define = ({ line, blocks, rules }) =>
  StreamLanguage.define({
    languageData: { commentTokens: { line } },
    startState: () => ({ closer: "" }),
    token(stream, state) {
      state.closer ||= blocks.find(([opener]) => stream.match(opener))?.[1] ?? "";
      if (state.closer) {
        if (stream.skipTo(state.closer) && stream.match(state.closer)) state.closer = "";
        else stream.skipToEnd();
        return "comment";
      }
      if (stream.match(line)) {
        const isDirective = stream.match(/^\s*@[A-Z]\w*:/);
        stream.skipToEnd();
        return isDirective ? "meta" : "comment";
      }
      const rule = rules.find(([pattern]) => stream.match(pattern));
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });

const [cLike, litmus, cat, assembly, ptx] = [C_LIKE, LITMUS, CAT, ASSEMBLY, PTX].map(define);

/** @param {string} name */
export function languageOf(name) {
  if (/\.litmus$/i.test(name)) return litmus;
  if (/\.cat$/i.test(name)) return cat;
  if (/\.ptx$/i.test(name)) return ptx;
  return /\.(spvasm|ll)$/i.test(name) ? assembly : cLike;
}
