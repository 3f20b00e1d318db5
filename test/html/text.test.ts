import { expect, test } from 'vitest';
import { read } from './read.js';

test.each([
  ['<title>no</title><style>no</style><script>no</script><template>no</template><!-- no -->yes', 'yes'],
  ['<p> un<b>bro</b>ken \n <i> words </i></p>', 'unbroken words'],
  ['a<div>b<p>c</p></div><ul><li>d<li>e</ul>f<br>g</br>h</p>i', 'a\nb\nc\nd\ne\nf\ng\nh\ni'],
  ['<table><tr><td>a<td>b<tr><th>c</table>', 'a b\nc'],
  ['1 &lt; 2 < 3&nbsp;&eacute;&#x8336; &amp;lt; &copy', '1 < 2 < 3\xa0é茶 &lt; ©'],
  ['a<pre>\n  b\r\n\n<i> c</i>\n\n<i>d</i>\n</pre>e  f', 'a\n  b\n\n c\n\nd\ne f'],
  ['<pre><i>a</i>\n<i></i>\n<i>b</i></pre>', 'a\n\nb'],
  ['a<div hidden>no<div>no</div>no</div>b', 'ab'],
  ['<div>a<span style="color: red; DISPLAY: none">no</div>b', 'a\nb'],
  ['<table><tr><td hidden>no<td>a<tr hidden><td>no<tr><td>b</table>', 'a\nb'],
  ['<div hidden="until-found">a</div><dialog>no</dialog><dialog open>b</dialog>', 'a\nb'],
  ['<li>a<ul hidden></li>no</ul><p hidden><button></p>no', 'a'],
  ['<body hidden>shown by a script', 'shown by a script'],
  ['<noscript>a</noscript><iframe>no</iframe><video>no</video>', 'a'],
  ['<svg><title>no</title><desc>no</desc><text>a</text><text><![CDATA[<b>]]></text></svg>', 'a <b>'],
  ['<select><option>a<option hidden>no<option>b</select>', 'a\nb'],
  ['<xmp><b>&amp;</xmp><textarea><b>&amp;</textarea>', '<b>&amp;\n<b>&'],
])('%j', (html, text) => {
  expect(read(html).text).toBe(text);
});

test('a content selector narrows the text, with a line for each match', () => {
  const html = '<p>no <b>one</b> no <b>two</b><table><tr><td>three<td hidden>no<td>four</table>';
  expect(read(html, { contentSelector: 'b, tr' }).text).toBe('one\ntwo\nthree four');
  expect(read(html, { contentSelector: 'main' }).text).toBe('');
});
