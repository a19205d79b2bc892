"""Random JavaScript programs that log every unit they run, as the ground truth for the meter."""

import random

RUNTIME = """
var log = new Set(), callable = [], waiting = [], state = 1;
function coin() { state = state * 48271 % 2147483647; return state % 5 < 3 }
function mark(id) { log.add(id) }
function value(id) { log.add(id); return coin() ? 1 : coin() ? 0 : null }
function test(id) { const taken = coin(); if (!taken) log.add(id); return taken }
function pause() { return new Promise(resume => waiting.push(resume)) }
function drive(steps) { if (!steps.next().done) waiting.push(() => drive(steps)) }
function keep() {}
function maybe() { return coin() ? keep : null }
function stepped(generator) { return () => drive(generator()) }
function maker(kind) { return () => new kind() }
function act(choice) {
  if (waiting.length && choice % 3 == 0) waiting.shift()();
  else if (callable.length) callable[choice % callable.length]();
}
function drain() { const ids = [...log]; log.clear(); return ids }
"""

GAPS = ["", "", " ", "\n", "\r\n", " /* 😀 漢字 */ ", " // é\n"]


class Program:
    """`units` lists (kind, UTF-16 offset, id): that unit ran exactly when the id was logged."""

    def __init__(self, seed):
        self.random, self.source, self.units, self.ids = random.Random(seed), "", [], 0
        for _ in range(5):
            self.statement(3, set(), only=self.define)

    def fresh(self):
        self.ids += 1
        return self.ids

    def write(self, text, *units):
        offset = len(self.source.encode("utf-16-le")) // 2
        self.units += [(kind, offset, mark) for kind, mark in units]
        self.source += text

    def statement(self, depth, allowed, mark=None, only=None):
        mark = mark or self.fresh()
        self.write(f"mark({mark});{self.random.choice(GAPS)}", ("statements", mark))
        choices = [self.expression_statement]
        if depth:
            choices += [
                self.branch,
                self.branch,
                self.nest,
                self.loop,
                self.switch,
                self.attempt,
                self.define,
                self.construct,
            ]
        if "pause" in allowed:
            choices += [self.suspend] * 2
        self.write("", ("statements", mark))
        (only or self.random.choice(choices))(depth - 1, allowed, mark)
        self.write(self.random.choice(GAPS))

    def body(self, depth, allowed, mark, leave=False):
        self.statement(depth, allowed, mark)
        for _ in range(self.random.randint(0, 3)):
            self.statement(self.random.choice([0, depth]), allowed)
        exits = sorted(allowed & {"return", "break", "continue", "throw 1"})
        if leave and exits and self.random.random() < 0.4:
            self.statement(0, allowed, only=lambda *_: self.write(f"{self.random.choice(exits)};"))

    def block(self, depth, allowed, kind=None, mark=None):
        mark = mark or self.fresh()
        self.write("{", *([(kind, mark)] if kind else []))
        self.body(depth, allowed, mark, leave=kind == "branches")
        self.write("}")

    def operand(self, depth):
        mark = self.fresh()
        if depth and self.random.random() < 0.3:
            self.write(f"[value({mark}), ", ("branches", mark))
            self.expression(depth - 1)
            self.write("][1]")
        else:
            self.write(f"value({mark})", ("branches", mark))

    def expression(self, depth):
        if self.random.random() < 0.4:
            self.write("coin() ? ")
            self.operand(depth)
            self.write(" : ")
            self.operand(depth)
            return
        operators = self.random.choice([["??"], ["&&", "||"]])
        self.operand(depth)
        for _ in range(self.random.randint(1, 3)):
            self.write(f" {self.random.choice(operators)} ")
            self.operand(depth)

    def expression_statement(self, *_):
        self.write(self.random.choice(["keep(", "maybe()?.("]))
        self.expression(2)
        self.write(", ")
        self.expression(0)
        self.write(");")

    def suspend(self, _, allowed, __):
        self.write("keep(await pause(), " if "await" in allowed else "keep(yield, ")
        self.expression(0)
        self.write(");")

    def branch(self, depth, allowed, _):
        skipped, written = self.fresh(), self.random.random() < 0.5
        self.write(f"if (test({skipped})) ", *([] if written else [("branches", skipped)]))
        self.block(depth, allowed, "branches")
        if written:
            self.write(" else ")
            self.block(depth, allowed, "branches")

    def nest(self, depth, allowed, _):
        self.units.pop()  # a block is no statement
        self.block(depth, allowed)

    def loop(self, depth, allowed, _):
        heads = ["for (let i = 0; i < 2; i++) ", "for (const each of [1, 2]) ", "while (coin()) ", "do "]
        head = self.random.choice(heads)
        self.write(head)
        self.block(depth, allowed | {"break", "continue"})
        self.write(" while (coin());" if head == "do " else "")

    def switch(self, depth, allowed, _):
        self.write("switch (coin() + coin()) {")
        for label in ("case 0:", "case 1:", "default:"):
            mark = self.fresh()
            self.write(label, ("branches", mark))
            self.body(depth, allowed | {"break"}, mark, leave=True)
        self.write("}")

    def attempt(self, depth, allowed, _):
        self.write("try ")
        self.block(depth, allowed | {"throw 1"})
        self.write(" catch (error) ")
        self.block(depth, allowed)

    def define(self, depth, _, __):
        before, head, after, allowed = self.random.choice(
            [
                ("", "function () ", "", set()),
                ("", "() => ", "", set()),
                ("", "async () => ", "", {"pause", "await"}),
                ("{ ", "method() ", " }.method", set()),
                ("class { ", "static async method() ", " }.method", {"pause", "await"}),
                ("Object.getOwnPropertyDescriptor({ ", "get x() ", " }, 'x').get", set()),
                ("stepped(", "function* () ", ")", {"pause"}),
            ]
        )
        mark = self.fresh()
        self.write(f"callable.push({before}")
        self.write(head, ("functions", mark))
        self.block(max(depth, 0), allowed | {"return"}, mark=mark)
        self.write(f"{after});")

    def construct(self, depth, _, __):
        self.write("callable.push(maker(class { first = ")
        self.expression(1)
        self.write("; static shared = ")
        self.expression(0)
        self.write("; static ")
        self.block(depth, set())
        self.write(" last = ")
        self.expression(0)
        self.write(" }));")
