// Routes sentences to intents, or to "unknown", with a sentence model run by transformers.js. The first run downloads it (90 MB).
//   npm run example:intents -- "is it going to snow?" "what is a prime number?"
import { pipeline } from '@huggingface/transformers'
import { classifyMany, enrol, unwrap, type Embed } from 'meta-evidential-transformer'

const INTENTS = {
  weather: [
    'will it rain tomorrow?',
    'how hot is it outside?',
    'what is the forecast for the weekend?',
    'do I need an umbrella today?',
    'how windy will it be tonight?',
    'what is the weather like in Lisbon?',
    'will it be cold in the morning?',
  ],
  alarm: [
    'wake me up at seven',
    'set an alarm for half past six',
    'cancel my morning alarm',
    'I need to get up at five tomorrow',
    'what time is my alarm set for?',
    'snooze the alarm for ten minutes',
    'make the alarm ring at noon',
  ],
  music: [
    'play some jazz',
    'skip this song',
    'put on my running playlist',
    'turn the music up',
    'I want to hear something with a piano',
    'pause the track',
    'shuffle my favourite album',
  ],
}

const SENTENCES = [
  'is it going to be sunny on Friday?',
  'set my alarm for eight',
  'play the next song',
  'how do I renew my passport?',
  'transfer fifty euros to my landlord',
]

const MODEL = 'Xenova/all-MiniLM-L6-v2'
const extractor = await pipeline('feature-extraction', MODEL, { dtype: 'fp32' })
const backbone: Embed<string> = (texts) => extractor([...texts], { pooling: 'mean', normalize: true })
const router = unwrap(await enrol(INTENTS, { backbone, backboneName: MODEL }))

const sentences = process.argv.length > 2 ? process.argv.slice(2) : SENTENCES
const decisions = unwrap(await classifyMany(router, sentences))
decisions.forEach(({ label }, at) => console.log(`${(label ?? 'unknown').padEnd(8)} ${sentences[at]}`))
