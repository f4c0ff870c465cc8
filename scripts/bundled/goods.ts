// Short opinions on the parts of many goods and services. SemEval's sentences are all of restaurants and
// laptops, and seldom set two verdicts against each other. These are model-written and model-labelled.
import type { Row } from '../../src/data/row.js';
import type { Random } from '../../src/nn/random.js';

const list = (words: string): string[] => words.split(',');

const PARTS = list(
  'blade,motor,strap,zipper,fabric,stitching,sole,fit,buttons,remote,cable,lens,zoom,flash,frame,wheels,brakes,seat,' +
    'suction,filter,bag,timer,alarm,thermostat,door,hinge,shelf,drawer,finish,coating,grip,knob,base,cover,cap,seal,' +
    'nozzle,hose,tank,pump,bowl,carafe,instructions,packaging,delivery,shipping,assembly,scent,texture,colour,material,' +
    'room,bed,pillows,shower,bathroom,breakfast,view,location,parking,pool,wifi,reception,plot,ending,characters,acting,' +
    'soundtrack,app,interface,bass,microphone,signal,steering,engine,mileage,build quality,picture quality,power cord,' +
    'water level,check-in,front desk,carrying case,on/off switch,temperature control,customer support',
);
const VERDICTS: Record<string, { states: string[]; does: string[]; feels: string[] }> = {
  positive: {
    states: list(
      'great,sturdy,solid,comfortable,quiet,smooth,sharp,clear,clean,quick,reliable,accurate,handy,lovely,roomy,crisp,' +
        'well made,easy to use,not bad,excellent,flawless,superb,not flimsy,bright,fast,light,durable,responsive,soft,strong,friendly,spotless,precise',
    ),
    does: list(
      'works well,holds up,fits perfectly,stays cool,never fails,looks good,does the job,lasts for ages',
    ),
    feels: list('I love the,I like the,Very happy with the,No complaints about the,The best part is the'),
  },
  negative: {
    states: list(
      'awful,flimsy,loose,awkward,noisy,rough,blurry,dirty,slow,unreliable,weak,cramped,stiff,useless,cheaply made,' +
        'hard to use,not good,too small,terrible,wobbly,faint,not sturdy,dim,laggy,heavy,fragile,scratched,smelly,bulky,rude,grainy,tinny',
    ),
    does: list(
      "broke,cracked,leaks,rattles,sticks,fell off,stopped working,wore out,gets too hot,doesn't work,rusted",
    ),
    feels: list(
      "I hate the,I don't like the,Disappointed with the,I have trouble with the,The worst part is the",
    ),
  },
};
const JOINS = {
  same: [' and ', ', and ', ', '],
  opposed: [' but ', ', but ', ', ', ', though ', '; ', ' while '],
};

/** Each sentence has one to three clauses, and each clause one mention. */
export function goodsRows(sentences: number, random: Random): Row[] {
  const pick = <T>(choices: T[]): T => choices[random.below(choices.length)];
  return Array.from({ length: sentences }).flatMap(() => {
    let text = '';
    const mentions: Omit<Row, 'text'>[] = [];
    for (let clauses = pick([1, 2, 2, 2, 3]); clauses > 0; clauses--) {
      const [aspect, label] = [pick(PARTS), pick(Object.keys(VERDICTS))];
      const { states, does, feels } = VERDICTS[label];
      const [before, after] = pick([
        ['the ', ` ${pick(['is', 'was', 'is really', 'feels', 'seems'])} ${pick(states)}`],
        [pick(['the ', 'the ', 'its ', '']), ` ${pick(does)}`],
        [`${pick(feels).replace(/^[^I]/, (first) => first.toLowerCase())} `, ''],
        [`${pick(states.filter((state) => !state.includes(' ')))} `, ''],
        ['', ` ${pick(states)}`],
      ]);
      if (text !== '') text += pick(JOINS[mentions.at(-1)?.label === label ? 'same' : 'opposed']);
      text += before;
      mentions.push({ aspect, start: text.length, label });
      text += aspect + after;
    }
    text = (random.unit() < 0.7 ? text[0].toUpperCase() + text.slice(1) : text) + pick(['.', '.', '!', '']);
    return mentions.map((mention) => ({ text, ...mention }));
  });
}
