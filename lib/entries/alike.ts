/**
 * Gathers unknown queries that are alike, so that naming a group teaches a class.
 * @module meta-evidential-transformer/alike
 */
export { groupAlike } from '../classifier/alike.js'
