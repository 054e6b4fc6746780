import { Markup } from '../markup.ts'

export const STYLE = Markup.fromTrustedSource(`
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2027; --quiet: #565f6b; --line: #d9dde3; --link: #0b57c2;
  --good: #136c34; --good-fill: #ddf4e4; --warn: #7a4d00; --warn-fill: #fdf0cd; --bad: #b01522; --bad-fill: #fde3e3;
  --idle-fill: #e9ecf0; --removed: #ffc9c9; --added: #c5dcff;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191e26; --text: #e7eaee; --quiet: #a3acb9; --line: #333b47; --link: #84b6ff;
    --good: #72dd95; --good-fill: #14331f; --warn: #f3c766; --warn-fill: #3a2d0d; --bad: #ff9d9d; --bad-fill: #451a1d;
    --idle-fill: #272e39; --removed: #7d2229; --added: #1d4686;
  }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 68rem; margin: 0 auto; padding: 1.25rem 1rem 3rem }
h1 { margin: 0 0 1rem; font-size: 1.45rem; line-height: 1.35 }
h2 { margin: 1.75rem 0 .5rem; font-size: 1.15rem }
h3 { margin: 1rem 0 .5rem; font-size: 1.05rem }
h4 { margin: 1rem 0 .4rem; font-size: .95rem }
p, ul { margin: .4rem 0 }
ul { padding-left: 1.25rem }
a { color: var(--link) }
:focus-visible { outline: 3px solid var(--link); outline-offset: 2px }
:target { outline: 2px dashed var(--link); outline-offset: 4px; scroll-margin-top: 1rem }
summary { padding: .4rem 0; cursor: pointer }
code, pre { font-family: ui-monospace, Menlo, Consolas, monospace; font-size: .92em }
small, .quiet { color: var(--quiet); font-weight: 400 }
small { display: block; font-size: .82rem }

.good { --tone: var(--good); --fill: var(--good-fill) }
.warn { --tone: var(--warn); --fill: var(--warn-fill) }
.bad { --tone: var(--bad); --fill: var(--bad-fill) }
.idle { --tone: var(--quiet); --fill: var(--idle-fill) }
.badge { display: inline-block; padding: .05em .55em; border-radius: .45em; background: var(--fill); color: var(--tone);
  font-size: .78rem; font-weight: 700; white-space: nowrap }
h1 .badge { margin-right: .2em; font-size: 1em }
a .badge { padding-block: .25em; text-decoration: underline }

header, article, pre, .scroll { border: 1px solid var(--line); border-radius: .6rem; background: var(--card) }
header { padding: .6rem 1.1rem .8rem; border-top: 5px solid var(--tone) }
article { margin-top: .9rem; padding: 0 1.1rem .8rem }
pre { padding: .7rem .9rem; overflow-x: auto }
#gate-changes ul, #warnings ul { padding: .6rem .9rem .6rem 2rem; border-left: 4px solid var(--warn); border-radius: .4rem;
  background: var(--warn-fill) }

.steps { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.6rem, 1fr)); gap: .35rem; margin: 0 0 .8rem;
  padding: 0; list-style: none }
.steps li { padding: .45rem .5rem; border: 1px solid var(--line); border-radius: .45rem }
.steps li[aria-current] { border-color: var(--tone); box-shadow: 0 0 0 1px var(--tone) }
.steps b, .steps strong { display: block; font-size: .85rem }
.steps strong { color: var(--tone) }
.steps .badge { padding-inline: .35em; font-size: .68rem }

.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse }
th, td { padding: .4rem .7rem; text-align: left; vertical-align: top }
thead th { color: var(--quiet); font-size: .82rem; vertical-align: bottom; overflow-wrap: normal }
tbody tr { border-top: 1px solid var(--line) }
.counts td, .matrix td { white-space: nowrap }
.counts tbody th { min-width: 9rem }
.counts tr > :nth-child(n + 3) { font-variant-numeric: tabular-nums; text-align: right }
.matrix tbody th { min-width: 13rem }
.matrix tr > :nth-child(n + 3) { padding-inline: .4rem; border-left: 1px solid var(--line); text-align: center }

.bars, .findings { margin: 0; padding: 0; list-style: none }
.bars li { display: grid; grid-template-columns: minmax(0, 10rem) minmax(0, 1fr) 5.5rem; gap: 0 .7rem; padding: .25rem 0 }
.bars b { font-variant-numeric: tabular-nums; text-align: right }
.bar { display: flex; gap: 1px; min-width: 4px; height: 1rem; margin: .2rem 0 .1rem; overflow: hidden; border-radius: 3px }
.bar i { flex-basis: 0; min-width: 2px }
.bars i { background: #8a93a0; print-color-adjust: exact; forced-color-adjust: none }
.bars small span { display: inline-block; margin-right: .6rem }
.bars small i { display: inline-block; width: .65rem; height: .65rem; margin-right: .3rem; border-radius: 2px }
.bars .c0 { background: #2f7fd1 } .bars .c1 { background: #e08a00 } .bars .c2 { background: #9a62d6 }
.bars .c3 { background: #14a3a3 } .bars .c4 { background: #d6579b } .bars .c5 { background: #96702f }
.bars .c6 { background: #6fb7ee }

.findings > li { margin-bottom: .8rem }
.samples { table-layout: fixed; border: 1px solid var(--line) }
.samples td { padding-block: .25rem }
.samples .value { margin-right: .6rem; white-space: pre-wrap }
.samples small { display: inline-block }
mark { border-bottom: 2px solid; border-radius: 2px; color: inherit }
.baseline mark { background: var(--removed) }
.candidate mark { background: var(--added) }

dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: .15rem 1rem; margin: 0 }
dt { color: var(--quiet); white-space: nowrap }
dd { margin: 0 }

@media (max-width: 36rem) {
  h1 { font-size: 1.15rem }
  header, article { padding-inline: .7rem }
  .bars li { grid-template-columns: minmax(0, 1fr) auto }
  .bars li > div { grid-area: 2 / 1 / 3 / 3 }
  .counts thead { display: none }
  .counts tr { display: flex; flex-wrap: wrap; gap: 0 .8rem; padding: .4rem .7rem }
  .counts tr:first-child { border-top: 0 }
  .counts tr > * { padding: 0 }
  .counts tbody th { flex: 1 0 55%; min-width: 0 }
  .counts [data-label]::before { content: attr(data-label) ' '; color: var(--quiet) }
  .samples th { overflow-wrap: anywhere }
  .samples th, .samples td { padding-inline: .4rem }
}
`)
